"""Search in one session and across them, and the list of sessions."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.inspector.site import LOG, NOISE, RULE, output, user


def test_one_line_of_json_gives_a_hit_for_each_occurrence(site, page):
    jobs = [{"name": f"job-{n}", "queue": "Refunds" if n in (5, 6, 900) else "mail"} for n in range(1_000)]
    site.observe(output(json.dumps(jobs), "jobs"), output(LOG, "logs"))
    site.visit(tab="search")
    site.search("refunds")
    expect(page.locator("#hits mark")).to_have_text(["Refunds"] * 3)
    page.locator("#hits .row").last.click()
    expect(page.locator("#source-summary")).to_have_text("1 line · hit 3 of 3")
    site.expect_marked(1, "Refunds")
    expect(page.locator("#source-lines mark.focus")).to_have_text("Refunds")

    expect(page.locator("#tool option")).to_have_text(["Any tool", "jobs", "logs"])
    page.locator("#tool").select_option("logs")
    expect(page.locator("#hits")).to_contain_text("No original holds that.")
    site.search("/CART/777 in")
    site.row(NOISE[777]).click()
    site.expect_marked(778, "/cart/777 in")
    site.search(" ")
    expect(page.locator("#hits")).to_contain_text("Type some text to find.")


def test_a_search_says_that_originals_have_expired(site, page):
    site.observe(output(LOG))
    site.server.app.state.backend._archive.expire(datetime.now(UTC) + timedelta(hours=1))
    site.visit(tab="search", words="rejected")
    expect(page.locator("#hits")).to_contain_text("The originals of 1 entry have expired")
    expect(page.locator("#hits")).not_to_contain_text("No original holds that")


def test_a_search_across_sessions_finds_an_earlier_incident_and_how_it_ended(site, page):
    site.session = "shop/orders"
    log = "\n".join([*NOISE, "09:16:40 ERROR KafkaConsumerLag is 90000 on orders-db-0"])
    site.observe(output(log), {"role": "assistant", "content": "The root cause is a synchronous mail call."})
    site.memory.append("depot/trucks", user("The consumer of the truck feed lags."))
    site.visit(session=None)
    page.get_by_role("searchbox", name="Search all sessions").fill("consumer lagging")
    page.keyboard.press("Enter")
    expect(page.locator("#hits").get_by_role("link", name="depot/trucks")).to_be_visible()
    expect(page.locator("#hits .sequel").first).to_contain_text("The root cause is a synchronous mail call.")

    page.locator("#sessions").fill("shop/*")
    page.keyboard.press("Enter")
    site.row("KafkaConsumerLag").click()
    page.reload()
    site.expect_marked(1001, "KafkaConsumerLag")
    expect(site.row("KafkaConsumerLag")).to_be_visible()
    expect(page.locator("#hits")).not_to_contain_text("truck")
    site.memory.forget("shop/orders")
    expect(page.locator("body")).not_to_contain_text("KafkaConsumerLag")


def test_the_list_forgives_a_trailing_space_and_a_blank_name_can_be_clicked(site, page):
    site.add(user("Hello."))
    site.memory.append("  ", user(RULE))
    site.visit(session=None)
    page.locator("#fleet-filter").fill(f"{site.session} ")
    expect(page.locator("#fleet-rows a")).to_have_text([site.session])
    page.locator("#fleet-filter").fill("")
    page.get_by_role("link", name="␣␣").click()
    page.get_by_role("link", name="Context").click()
    expect(page.locator("#context")).to_contain_text(RULE)
