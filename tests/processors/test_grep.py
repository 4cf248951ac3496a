import re
import sys

from hypothesis import given
from hypothesis import strategies as st

from obsmem_processors import grep
from obsmem_processors.grep import Grep

TEXT = st.text("aAb0 \n\t\u00a0İıσςΣß", max_size=40)


@given(TEXT, TEXT.map(lambda text: text[:4]).filter(str.strip))
def test_it_finds_what_a_pattern_with_optional_spaces_would(text, wanted):
    pattern = re.compile(r"\s*".join("".join(wanted.split())), re.IGNORECASE)
    assert list(Grep(text, wanted)) == [hit.span() for hit in pattern.finditer(text)]


def test_a_hit_may_span_windows_and_any_run_of_spaces(monkeypatch):
    monkeypatch.setattr(grep, "_WINDOW_CHARS", 3)
    assert list(Grep(f"x y Disk{' ' * 50}FULL disk ful", "disk full")) == [(4, 62)]


def test_lower_case_keeps_the_place_of_every_character():
    every = "".join(map(chr, range(sys.maxunicode + 1)))
    assert list(Grep(f"{every} needle", "needle")) == [(len(every) + 1, len(every) + 7)]


def test_a_text_that_nearly_matches_everywhere_is_read_once():
    """A pattern would take 10,000,000,000 steps, and no test would finish."""
    zeros = "0 " * 1_000_000
    assert list(Grep(f"{zeros}1", "0" * 10_000 + "1")) == [(len(zeros) - 20_000, len(zeros) + 1)]
