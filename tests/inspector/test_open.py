"""What is open now, with each subject's timeline."""

from playwright.sync_api import expect

from tests.inspector.site import LOG, NOISE, RULE, alert, call, user


def test_subjects_open_and_close_with_the_tail_taken_into_account(site, page):
    site.observe(*(alert("firing", f"node-{n}", "03:10") for n in range(3)), user(RULE))
    site.observe(*call(1, "logs", {"app": "cart"}, LOG), alert("resolved", "node-0", "04:02"))
    site.visit(tab="open")
    nodes, logs = page.locator("article", has_text="NodeDown"), page.locator("article", has_text="logs(app=cart)")
    expect(page.get_by_role("link", name="Open now")).to_contain_text("4")
    assert len(site.memory.context(site.session).state) == 4
    expect(nodes.locator("header")).to_contain_text("2 firingNodeDownsince 2026-03-02 03:10 UTC")
    expect(nodes.locator("> .timeline li")).to_contain_text(["1 resolved by 04:02", "3 firing since 03:10"])
    nodes.get_by_text("Each of the 2 that are firing").click()
    site.row("instance=node-2").click()
    expect(page.locator("#source-lines")).to_contain_text("node-2")
    expect(page.locator("section", has_text="Orders in force").last).to_contain_text(RULE)
    site.row("rejected comment").click()
    site.expect_marked(1001, "rejected comment")

    site.add(alert("resolved", "node-1", "04:30"), alert("resolved", "node-2", "04:30"))
    site.add(*call(2, "logs", {"app": "cart"}, "\n".join(NOISE)))
    expect(logs.locator(".badge")).to_have_text("clear")
    expect(logs.locator("li")).to_have_class(["well", "failing"])
    expect(nodes.locator("li")).to_have_class(["well", "failing", "failing"])
    expect(page.locator("#subjects")).to_contain_text("No alert is firing")
