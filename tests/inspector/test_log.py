"""The list of observations."""

from playwright.sync_api import expect

from tests.inspector.site import LOG, RULE, output, user

ARABIC = "Kubernetes فشل في تشغيل الخدمة payments بعد تحديث Helm الليلة الماضية."


def notes(first, last):
    return [user(f"Host number {n} belongs to team {n * 7}.", remember={}) for n in range(first, last)]


def test_it_updates_live_and_a_double_click_pins_once(site, page):
    site.visit()
    site.observe(user(RULE), user("Always page Omar."))
    rule, other = page.locator("li", has_text=RULE), page.locator("li", has_text="Omar")
    rule.get_by_role("button", name="Pin", exact=True).hover()
    for count in (1, 2):  # So slow that the button changes between the two clicks.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(rule).to_contain_text("pinned")
    other.get_by_role("button", name="Strike").click()
    expect(other).to_have_count(0)
    expect(rule).to_contain_text("pinned")
    assert "Omar" not in site.memory.context(site.session).text()

    site.row(RULE).click()
    site.expect_marked(1, RULE)
    site.memory.forget(site.session)
    expect(page.locator("body")).not_to_contain_text(RULE)


def test_the_readers_place_holds_while_events_arrive(site, page):
    site.observe(*notes(0, 40))
    site.visit()
    row = site.row("Host number 12 ")
    row.hover()
    place = row.bounding_box()
    page.mouse.down()
    site.observe(*notes(40, 45))
    expect(page.locator("#observations li")).to_have_count(45)
    assert abs(row.bounding_box()["y"] - place["y"]) < 1
    page.mouse.up()
    site.expect_marked(1, "Host number 12 ")
    page.get_by_role("button", name="New observations").click()
    expect(site.row("Host number 44 ")).to_be_in_viewport()


def test_the_keyboard_reaches_a_source_and_survives_a_strike(site, page):
    site.observe(output(LOG), *notes(0, 30))
    site.visit(hide="low")
    expect(site.row("rejected comment")).to_be_attached()
    rows = page.locator("#observations .row")
    page.keyboard.press("ArrowDown")
    expect(rows.first).to_be_focused()
    page.keyboard.press("End")
    expect(rows.last).to_be_focused()
    page.keyboard.press("s")
    site.expect_marked(1001, "rejected comment")
    expect(page.locator("#source-lines")).to_be_focused()
    page.keyboard.press("Escape")
    expect(site.row("rejected comment")).to_be_focused()

    for key in ("Home", "ArrowDown", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(site.row("Host number 28 ")).to_have_count(0)
    expect(site.row("Host number 27 ")).to_be_focused()
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#source-entries button")).to_be_focused()


def test_an_arabic_sentence_with_latin_words_runs_right_to_left(site, page):
    site.observe(user(ARABIC, remember={}), user("The service called الخدمة is down again.", remember={}))
    site.visit()
    expect(site.row("is down").locator(".text")).to_have_css("direction", "ltr")
    expect(site.row("Helm").locator(".text")).to_have_css("direction", "rtl")
    site.row("Helm").click()
    expect(page.locator("#source-lines mark")).to_have_css("direction", "rtl")
    page.get_by_role("link", name="Context").click()
    expect(page.locator("#context div", has_text="Helm").first).to_have_css("direction", "rtl")


def test_the_pin_limits_banner_clears_at_the_next_success(site, page):
    words = [" ".join(f"{letter}{n}x" for n in range(220)) for letter in "ab"]
    site.observe(*(user(each, remember={}) for each in words), user(RULE))
    site.visit()
    for words in ("a0x", "b0x"):
        page.locator("li", has_text=words).get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#error")).to_contain_text("pins may fill only")
    page.locator("li", has_text=RULE).get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("li", has_text=RULE)).to_contain_text("pinned")
    expect(page.locator("#error")).to_be_hidden()
