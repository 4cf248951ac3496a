"""Tokens, and pages of other sites."""

from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from playwright.sync_api import expect

from obsmem import Memory
from obsmem_schemas.tenants import Tenant
from tests.inspector.site import RULE, user
from tests.server.serving import serving


def sign_in(page, token):
    page.locator("#token").fill(token)
    page.get_by_role("button", name="Open").click()


def test_a_tenant_sees_its_own_sessions_until_its_token_is_revoked(site, page):
    tokens = site.server.app.state.tokens
    writer = tokens.add(Tenant(name="acme", sessions="acme/*"))
    reader = tokens.add(Tenant(name="audit", sessions="acme/*", read_only=True))
    for site.session in ("globex/db", "acme/db"):
        site.observe(user(RULE))
    site.visit(session=None)
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, writer)
    expect(page.locator("#fleet-rows a")).to_have_text(["acme/db"])
    site.visit(session=None, tab="search", words="restart primary")
    expect(page.locator("#hits header")).to_have_text(["acme/db"])
    site.visit(session="globex/db")
    expect(page.locator("#error")).to_have_text("the token acme opens only the sessions acme/*")
    site.visit()
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(site.row(RULE)).to_contain_text("pinned")

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, reader)
    expect(page.locator("#tenant")).to_have_text("audit · acme/* · read-only")
    site.row(RULE).click()
    site.expect_marked(1, RULE)
    expect(page.get_by_role("button", name="Strike")).to_have_count(0)
    page.get_by_role("link", name="Documents").click()
    expect(page.locator("#documents")).to_contain_text("No documents yet")
    expect(page.get_by_role("button", name="Add files")).to_have_count(0)

    tokens.revoke("audit")
    expect(page.locator("#refused")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text(RULE)


def test_banners_clear_after_a_restart_with_a_token(page):
    with serving() as server, Memory(url=server.url) as memory:
        memory.append("..", user(RULE))
        page.goto(f"{server.url}/#session=..&tab=context")
        expect(page.locator("#context")).to_contain_text(RULE)
    expect(page.locator("#live")).to_have_text("Not live, retrying")
    expect(page.locator("#error")).to_have_text("The server does not answer.")

    with serving(port=urlsplit(server.url).port, api_token="ríght"):
        expect(page.locator("#login")).to_be_visible()
        expect(page.locator("#error")).to_be_hidden()
        sign_in(page, "wrong")
        expect(page.locator("#refused")).to_be_visible()
        sign_in(page, "ríght")
        expect(page.locator("#context")).to_contain_text(RULE)
        expect(page.locator("[role=alert]:visible")).to_have_count(0)


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_a_page_of_another_site_can_neither_read_nor_write(serve, page):
    server = serve()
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
                server.url,
            )
        finally:
            site.shutdown()
    assert outcome == "refused"
    assert server.app.state.backend.usages(1) == []
