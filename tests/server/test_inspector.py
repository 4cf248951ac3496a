import json
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from obsmem import Memory
from tests.server.serving import program

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
NOISE = [f"09:15:{n % 60:02} INFO served /cart/{n} in {n % 9} ms" for n in range(1_000)]
LOG = "\n".join([*NOISE, f"09:16:00 ERROR rejected comment {MARKUP}", *NOISE])
RULE = "Never restart the primary."

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic", *offline])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield page
        assert faults == []


def test_an_engineer_follows_an_observation_to_its_line_and_markup_stays_text(http, page):
    session, requests = f"../{MARKUP}", []
    call = {"id": "c", "name": MARKUP, "arguments": {"comment": "rejected"}}
    memory = Memory(url=http.url)
    memory.append(
        session,
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "call_id": "c", "source": MARKUP, "content": LOG},
    )
    memory.flush(session)
    memory.append(session, {"role": "user", "content": MARKUP, "thread": MARKUP})
    page.on("request", lambda request: requests.append(request.url))

    page.goto(http.url)
    expect(page.locator("#fleet-rows tr")).to_contain_text("×")
    page.get_by_role("link", name=session).click()
    expect(page.locator("#chart .observation")).to_have_count(1)
    page.locator("button.observation", has_text="rejected comment").first.click()
    line = page.locator("#source-lines [data-line='1001']")
    expect(line.locator("mark")).to_contain_text(MARKUP)
    expect(line).to_be_in_viewport()

    page.get_by_role("button", name="Earlier lines").click()
    expect(page.locator("#source-lines [data-line='800']")).to_have_text(NOISE[799])
    page.get_by_role("button", name="Later lines").click()
    expect(page.locator("#source-lines [data-line='1300']")).to_have_text(NOISE[298])

    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox", name="Search the originals").fill("/CART/777 in")
    page.keyboard.press("Enter")
    page.locator("#hits .marked").last.click()
    expect(page.locator("#source-lines [data-line='1779'] mark")).to_have_text(NOISE[777])

    page.get_by_role("link", name="Context").click()
    expect(page.locator("#context")).to_contain_text(MARKUP)
    assert page.locator("#context").text_content() == memory.context(session).text()
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main script").count() == 0
    assert all(url.startswith(http.url) for url in requests)
    memory.close()


def test_with_a_token_it_updates_live_and_pins_strikes_and_forgets(serve, page):
    http = serve(api_token="ríght")
    memory = Memory(url=http.url, api_token="ríght")
    page.goto(f"{http.url}/#{urlencode({'session': '..'})}")
    for token, shown in [("wrong", "#refused"), ("ríght", "#live[data-state=live]")]:
        page.locator("#token").fill(token)
        page.get_by_role("button", name="Open").click()
        expect(page.locator(shown)).to_be_visible()

    memory.append("..", {"role": "user", "content": RULE}, {"role": "user", "content": "Always page Omar."})
    memory.flush("..")
    rule, other = page.locator("li", has_text=RULE), page.locator("li", has_text="Omar")
    rule.get_by_role("button", name="Pin", exact=True).click()
    expect(rule).to_contain_text("pinned")
    page.once("dialog", lambda dialog: dialog.accept())
    other.get_by_role("button", name="Strike").click()
    expect(other).to_have_count(0)
    assert "Omar" not in memory.context("..").text()

    rule.locator(".observation").click()
    expect(page.locator("mark")).to_have_text(RULE)
    memory.forget("..")
    expect(page.locator("body")).not_to_contain_text(RULE)
    memory.close()

    http.server.should_exit = True
    expect(page.locator("#live")).to_have_text("Not live, retrying")


def opened(http, page, content, words):
    with Memory(url=http.url) as memory:
        memory.append("s", {"role": "tool", "tool": "shell", "content": content})
        memory.flush("s")
    page.goto(f"{http.url}/#session=s")
    page.locator("button.observation", has_text=words).first.click()


def test_a_span_within_a_json_string_opens_that_strings_lines(http, page):
    opened(http, page, json.dumps({"exit": 1, "stdout": LOG}), "rejected comment")
    expect(page.locator("#source-summary")).to_have_text("2,001 lines in /stdout · from line 1001")
    expect(page.locator("#source-lines mark")).to_have_text(f"09:16:00 ERROR rejected comment {MARKUP}")
    expect(page.locator("#source-lines [data-line='1001']")).to_be_in_viewport()
    page.get_by_role("button", name="Later lines").click()
    expect(page.locator("#source-lines [data-line='1300']")).to_have_text(NOISE[298])
    page.locator("#line").fill("7")
    page.keyboard.press("Enter")
    expect(page.locator("#source-lines [data-line='7'] mark")).to_have_text(NOISE[6])


def test_a_span_in_minified_json_marks_its_record_alone(http, page):
    jobs = [{"name": f"job-{n}", "status": "done"} for n in range(3_000)]
    jobs[2_000] |= {"status": "failed", "error": "disk quota exceeded"}
    opened(http, page, json.dumps({"jobs": jobs}, separators=(",", ":")), "quota")
    expect(page.locator("#source-summary")).to_contain_text("from /jobs/2000")
    mark = page.locator("#source-lines mark")
    expect(mark).to_be_in_viewport()
    assert "quota" in mark.text_content() and mark.text_content() in json.dumps(jobs[2_000], separators=(",", ":"))


def test_a_span_is_never_guessed_and_a_line_without_one_is(http, page):
    with Memory(url=http.url) as memory:
        memory.append("s", {"role": "user", "content": f"Hello!\n\n{RULE}\n\n```\n# {RULE}\n```"})
        memory.flush("s")
    page.goto(f"{http.url}/#session=s")
    page.locator("li.high button.observation").click()
    expect(page.locator("#source-summary")).to_have_text("7 lines · from line 3")
    expect(page.locator("#source-lines mark")).to_have_count(1)
    page.evaluate("find => import('./assets/source.js').then(source => source.open([1], { find }))", RULE)
    expect(page.locator("#source-summary")).to_have_text("7 lines · match 1 of 2")


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_a_page_of_another_site_can_neither_read_nor_write(http, page):
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site, ThreadPoolExecutor() as pool:
        pool.submit(site.serve_forever, 0.05)
        try:
            page.goto(f"http://127.0.0.1:{site.server_port}")
            outcome = page.evaluate(
                """async (url) => {
                    const body = JSON.stringify({session: "s", role: "user", content: "planted"});
                    await fetch(`${url}/v1/events`, {method: "POST", mode: "no-cors", body}).catch(() => null);
                    return fetch(`${url}/v1/sessions`).then(() => "read", () => "refused");
                }""",
                http.url,
            )
        finally:
            site.shutdown()
    assert outcome == "refused"
    assert http.get("/v1/sessions").json() == []
