import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from obsmem_processors.recall import MOST_HITS, PAGE_BYTES, grep_originals, hit_lines, line_range, page_of
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import NotFound
from tests.samples import START

ENTRY = Entry(seq=3, time=START, role="tool", tool="logs", content="", tokens=0, raw_tokens=0)


@given(st.text(min_size=1, max_size=30), st.integers(0, 3_000))
def test_pages_add_up_to_the_original(piece, repeats):
    text = piece * repeats
    pages = [page_of(text, number + 1).text for number in range(page_of(text, 1).pages)]
    assert "".join(pages) == text
    assert max(len(page.encode()) for page in pages) <= PAGE_BYTES


@pytest.mark.parametrize(
    ("lines", "text"), [("2", "b\r\n"), ("2:3", "b\r\n\n"), (":1", "a\n"), ("4:", "d"), ("4:99", "d")]
)
def test_line_ranges(lines, text):
    assert line_range("a\nb\r\n\nd", lines) == text


def test_what_lies_past_the_end_is_an_error_and_not_an_empty_answer():
    with pytest.raises(NotFound, match="has 2"):
        line_range("a\nb\n", "3:4")
    with pytest.raises(NotFound, match="last is 1"):
        page_of("a", 2)


def test_a_search_ignores_case_and_spacing_and_shows_the_lines_around():
    text = "one\ntwo\nthree\nDisk  (sda)\n full\nsix\nseven\neight"
    assert grep_originals([(ENTRY, text)], "disk (SDA) full").text.splitlines() == [
        "== entry 3, logs, 2026-03-02 09:00 UTC ==",
        *["2- two", "3- three", "4: Disk  (sda)", "5:  full", "6- six", "7- seven"],
    ]


def test_a_hit_in_an_endless_line_is_shown_and_a_cut_search_says_so():
    found = grep_originals([(ENTRY, "x" * 100_000 + "needle" + "y" * 100_000)], "needle").text
    assert "xneedley" in found
    assert len(found) < 1_000
    assert "There are more" in grep_originals([(ENTRY, "hit\n" * (MOST_HITS + 1))], "hit").text
    assert "There are more" not in grep_originals([(ENTRY, "hit\n" * MOST_HITS)], "hit").text


def test_json_on_one_line_has_a_hit_for_each_record_or_line_of_a_string():
    records = [{"id": number, "state": "failed, failed" if number % 3 else "ok"} for number in range(300)]
    found = list(hit_lines("first\n" + json.dumps(records), "failed"))
    assert len(found) == 200 and found[0] == (2, json.dumps(records[1]))
    text = json.dumps({"stdout": "up\nlogin failed\n" * 300})
    assert list(hit_lines(text, "failed")) == [(1, "login failed")] * 300
    assert list(hit_lines("a a\n\nb\na", "a")) == [(1, "a a"), (4, "a")]


def test_carriage_returns_end_lines_only_where_nothing_else_does():
    assert line_range("a\rb\rc", "2:") == "b\rc"
    assert line_range("10%\r99%\ndone", "1") == "10%\r99%\n"
    assert "\n2: b\n" in grep_originals([(ENTRY, "a\rb\rc")], "b").text
