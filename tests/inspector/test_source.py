"""From an observation to the exact place that it came from."""

import json

from playwright.sync_api import expect

from tests.inspector.site import LOG, MARKUP, NOISE, RULE, call, output, user


def test_an_engineer_follows_an_observation_to_its_line_and_markup_stays_text(site, page):
    site.session = f"../{MARKUP}"
    asking, answer = call(1, MARKUP, {"comment": "rejected"}, LOG)
    site.observe(asking, answer | {"source": MARKUP})
    site.add(user(MARKUP, thread=MARKUP))

    site.visit(session=None)
    page.get_by_role("link", name=site.session).click()
    expect(page.locator("#chart .observation")).to_have_count(1)
    site.row("rejected comment").click()
    site.expect_marked(1001, MARKUP)
    page.get_by_role("button", name="Earlier lines").click()
    expect(page.locator("#source-lines [data-line='800']")).to_have_text(NOISE[799])
    page.get_by_role("button", name="Later lines").click()
    expect(page.locator("#source-lines [data-line='1300']")).to_have_text(NOISE[298])

    page.get_by_role("link", name="Open now").click()
    expect(page.locator("#subjects")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Context").click()
    expect(page.locator("#context")).to_contain_text(MARKUP)
    assert page.locator("#context").text_content() == site.memory.context(site.session).text()
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main script").count() == 0
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert loaded and all(url.startswith(site.server.url) for url in loaded)


def test_it_opens_the_quoted_line_and_steps_through_the_repeats(site, page):
    def log(*traces):
        errors = [f"09:16:00 ERROR payment failed trace={trace}" for trace in traces]
        return "\n".join([*NOISE[:300], errors[0], *NOISE[300:], *errors[1:]])

    site.observe(output(log("ab12cd")), output(log("ff99e1")))
    site.observe(output(log("a1a1a1", "b2b2b2", "c3c3c3").replace("payment failed", "disk is full"), "other"))
    site.visit()
    site.row("payment failed").click()
    site.expect_marked(301, "trace=ff99e1")
    page.get_by_role("button", name="Next match").click()
    site.expect_marked(301, "trace=ab12cd")

    site.row("disk is full").click()
    expect(page.locator("#source-summary")).to_have_text("1,003 lines · from line 301 (1 of 3)")
    page.get_by_role("button", name="Next match").click()
    site.expect_marked(1002, "trace=b2b2b2")
    expect(page.locator("#source-summary")).to_contain_text("a repeat (2 of 3)")
    page.keyboard.press("p")
    site.expect_marked(301, "trace=a1a1a1")


def test_spans_in_json_open_a_strings_lines_or_one_record(site, page):
    jobs = [{"name": f"job-{n}", "status": "done"} for n in range(3_000)]
    jobs[2_000] |= {"status": "failed", "error": "disk quota exceeded"}
    minified = json.dumps({"jobs": jobs}, separators=(",", ":"))
    site.observe(output(json.dumps({"exit": 1, "stdout": LOG})), output(minified, "jobs"))
    site.visit()
    site.row("rejected comment").click()
    expect(page.locator("#source-summary")).to_have_text("2,001 lines in /stdout · from line 1001")
    site.expect_marked(1001, MARKUP)
    page.locator("#line").fill("7")
    page.keyboard.press("Enter")
    site.expect_marked(7, NOISE[6])

    site.row("quota").click()
    expect(page.locator("#source-summary")).to_contain_text("from /jobs/2000")
    site.expect_marked(1, "quota")
    assert page.locator("#source-lines mark").text_content() in json.dumps(jobs[2_000], separators=(",", ":"))


def test_a_span_is_never_guessed_and_a_line_without_one_is(site, page):
    site.observe(user(f"Hello!\n\n{RULE}\n\n```\n# {RULE}\n```"))
    site.visit()
    page.locator("li.high .row").click()
    expect(page.locator("#source-summary")).to_have_text("7 lines · from line 3")
    expect(page.locator("#source-lines mark")).to_have_count(1)
    site.visit(observation=page.locator("li.high").get_attribute("data-key"), entries="1")
    expect(page.locator("#source-summary")).to_have_text("7 lines · match 1 of 2")


def test_on_a_phone_the_first_tap_shows_the_marked_line(site, page):
    site.observe(output(LOG))
    page.set_viewport_size({"width": 390, "height": 720})
    site.visit()
    expect(site.row("rejected comment")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Context")).to_be_in_viewport(ratio=1)
    site.row("rejected comment").click()
    site.expect_marked(1001, "rejected comment")
    page.go_back()
    expect(page.locator("#source")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
