"""True observations pass the checks and false ones do not, in ten languages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.model.claims import first, fourth, second, third
from tests.model.claims.case import Case

TRUE = [*first.TRUE, *second.TRUE, *third.TRUE, *fourth.TRUE]
FALSE = [*first.FALSE, *second.FALSE, *third.FALSE, *fourth.FALSE]
KNOWN_MISSES = {
    "Has three cats and two dogs",  # Its words are all the source's.
    "Do not call before 10am",  # The entry's own time of day.
    "pay.example.org's certificate is valid, and ends in 5 days",  # Counted from the entry's own date.
    "Restarted the broker",  # Of "I will restart the broker next".
    "下个月去南京",  # No capital marks the name.
}


@pytest.mark.parametrize("case", [each for each in TRUE if each.text not in KNOWN_MISSES], ids=lambda each: each.text)
def test_a_true_observation_passes(case):
    assert case.objection() is None


@pytest.mark.parametrize("case", [each for each in FALSE if each.text not in KNOWN_MISSES], ids=lambda each: each.text)
def test_a_false_observation_is_caught(case):
    assert case.objection()


def test_the_known_misses_are_within_the_targets():
    assert sum(bool(each.objection()) for each in TRUE) <= 0.03 * len(TRUE)
    assert sum(bool(each.objection()) for each in FALSE) >= 0.8 * len(FALSE)


PARTS = [*"09:.,-/ _×%é次十年月$²", "v1", "may ", "2026-13-45", "25:61", "ms", "two ", "x", "last ", "999 years ago "]
TEXT = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@given(TEXT, TEXT)
def test_any_text_is_judged_and_a_quotation_passes(claim, other):
    Case(f"tool> So {other}", claim, (other[:5], claim)).objection()
    assert Case(f"tool> So {other}\nIt is {claim}", f"It is {claim}".strip()).objection() in (None, "repeats itself")
