"""The Context tab, the chart, and the address that holds the view."""

import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from playwright.sync_api import expect

from tests.inspector.site import LOG, RULE, call, output, user

DIGITS = 1234567890123456789


def test_every_format_has_the_servers_own_digits(site, page):
    site.add(user('Look up "a\\", {b: []}'), *call(1, "order", {"id": DIGITS, "2": [], "1": {}}, "shipped"))
    site.visit(tab="context")
    for format, word in [("anthropic", '"tool_use"'), ("vercel", '"tool-call"')]:
        page.locator("#format").select_option(format)
        expect(page.locator("#context")).to_contain_text(word)
        shown = page.locator("#context").text_content()
        assert f'"id": {DIGITS},' in shown
        assert shown == json.dumps(site.memory.context(site.session).render(format), indent=2)


def test_the_menu_has_every_thread_even_after_a_flush(site, page):
    site.observe(user(RULE, thread="inc-204"), user("Hello!", thread="small-talk"))
    site.observe(user("Why is checkout slow?", thread="inc-231"))
    site.visit(tab="context")
    expect(page.locator("#thread")).to_be_visible()
    expect(page.locator("#thread option")).to_have_text(["All threads", "inc-204", "inc-231", "small-talk"])


def test_the_address_holds_the_view_and_no_other_session_inherits_it(site, page):
    site.observe(output(LOG))
    site.add(user("Is it the cache?", thread="a"), user("Is it the disk?", thread="b"))
    site.memory.append(other := f"{site.session}-other", user(RULE))
    site.memory.flush(other)
    site.visit()
    page.locator("#observation-filter").fill("rejected")
    page.locator("#priorities .high").click()
    site.row("rejected comment").click()
    page.get_by_role("link", name="Context").click()
    page.locator("#format").select_option("anthropic")
    page.locator("#thread").select_option("b")

    page.reload()
    site.expect_marked(1001, "rejected comment")
    expect(page.locator("#thread")).to_have_value("b")
    expect(page.locator("#context")).to_contain_text('"text": "Is it the disk?"')
    expect(page.locator("#context")).not_to_contain_text("Is it the cache?")
    page.get_by_role("link", name="Observations").click()
    expect(page.locator("#observation-filter")).to_have_value("rejected")
    expect(page.locator("#observations .row")).to_have_count(1)

    page.get_by_role("link", name="Sessions").click()
    page.get_by_role("link", name=other).click()
    expect(site.row(RULE)).to_be_visible()
    expect(page.locator("#source-lines")).to_be_empty()
    expect(page.locator("#format")).to_have_value("text")


def test_one_late_observation_does_not_pile_up_the_chart(site, page):
    for number in range(5):
        site.observe(user(f"Always page team {number} about host {number}."))
    start = datetime(2026, 3, 2, tzinfo=UTC)

    def with_a_long_pause(route):
        """The server stamps each observation with its own clock."""
        overview = route.fetch().json()
        times = [(start + timedelta(minutes=minutes)).isoformat() for minutes in (0, 2, 4, 6, 10_000)]
        overview["history"] = [each | {"time": time} for each, time in zip(overview["history"], times, strict=True)]
        route.fulfill(json=overview | {"usage": overview["usage"] | {"active_at": times[-1]}})

    with page.route("**/inspector/overview*", with_a_long_pause):
        site.visit()
        expect(page.locator("#chart circle")).to_have_count(5)
        places = page.locator("#chart circle").evaluate_all("all => all.map((each) => each.cx.baseVal.value)")
    assert all(right - left > 50 for left, right in pairwise(places))
