"""Documents: their cards and fields, upload and erasure."""

from playwright.sync_api import expect

from obsmem import Memory
from tests.scripted_model import Completion, ScriptedModel, observation

LEASE = "Lease of Unit 4\n\nThe tenant shall pay a rent of 2,400 EUR each month.\n\nIts account is 1234567890123456789."


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_files_are_added_read_and_erased(site, page):
    site.memory.add_document(site.session, b"The depot opens at six.", "hours.txt", {"site": "lyon"})
    site.visit(tab="documents")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add files").click()
    chooser.value.set_files([file("broken.pdf", b"%PDF-1.7 cut short"), file("bail é.txt", LEASE.encode())])
    expect(page.locator("#documents .title")).to_have_text(["bail é.txt", "hours.txt"])
    expect(page.locator("#documents .notice")).to_contain_text("broken.pdf was not added")

    page.get_by_role("searchbox", name="Filter documents").fill("site=lyon")
    expect(page.locator("#documents .title")).to_have_text(["hours.txt"])
    page.get_by_role("searchbox", name="Filter documents").fill("")
    site.row("2,400 EUR").click()
    expect(page.locator("#source-lines [data-line='3'] mark")).to_contain_text("2,400 EUR")

    page.locator("article", has_text="bail é.txt").get_by_role("button", name="Erase").click()
    expect(page.locator("#documents .title")).to_have_text(["hours.txt"])
    expect(page.locator("body")).not_to_contain_text("2,400 EUR")
    assert [card.name for card in site.memory.documents(site.session)] == ["hours.txt"]


def test_a_field_shows_its_own_digits_and_opens_its_line(serve, page, monkeypatch):
    field = {"field": "lease.account", "sources": [1], "quote": "1234567890123456789", "value": 1234567890123456789}
    reply = Completion({"observations": [observation("Lease of Unit 4", 1)], "fields": [field]})
    with ScriptedModel(lambda request: reply) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        server = serve(extractors={"lease": {"properties": {"account": {"type": "integer"}}}})
        monkeypatch.delenv("OBSMEM_MODEL")
        with Memory(url=server.url) as memory:
            memory.add_document("s", LEASE.encode(), "lease.txt")
            memory.flush("s")
    page.goto(f"{server.url}/#session=s&tab=documents")
    row = page.locator(".row", has=page.locator(".label", has_text="account"))
    expect(row.locator(".text")).to_have_text("1234567890123456789")
    row.click()
    expect(page.locator("#source-lines [data-line='5'] mark")).to_contain_text("Its account")
