"""Runs every check of a claim against the text that it was made from."""

import re
from collections.abc import Sequence

from obsmem_processors.model.checks.clocks import CLOCK, has_false_time
from obsmem_processors.model.checks.dates import date_numbers, has_false_date
from obsmem_processors.model.checks.evidence import Dropped, Evidence, Grounds
from obsmem_processors.model.checks.identifiers import has_false_identifier, without_identifiers
from obsmem_processors.model.checks.languages import language_of
from obsmem_processors.model.checks.names import has_false_name
from obsmem_processors.model.checks.negation import reverses
from obsmem_processors.model.checks.numerals import claimed_in_digits
from obsmem_processors.model.checks.quantities import has_false_quantity
from obsmem_processors.model.checks.written_dates import without_dates

_TEXT_CHARS = 1_500
_STUTTER = re.compile(r"(\S.{3,80}?)\1{4}")


def one_line(text: str, sources: Sequence[Evidence]) -> str:
    """The text on one line. Raises `Dropped` if it is empty, too long or repeats itself."""
    if len(text) > _TEXT_CHARS or not any(map(str.isalnum, text)):
        raise Dropped("is empty or too long")
    # Logs repeat themselves too, so only a repetition that the source lacks counts.
    if (found := _STUTTER.search(text)) and not any(found[0].lower() in source.text for source in sources):
        raise Dropped("repeats itself")
    return " ".join(text.encode(errors="replace").decode().split())


def check_facts(claim: str, grounds: Grounds, *, is_order: bool = False) -> None:
    """Raises `Dropped` if the claim has a fact that its grounds lack, or reverses what they say."""
    lowered = claim.lower()
    quoted = [source.text for source in grounds.cited if source.holds(lowered)]
    language = language_of(" ".join([claim, *(source.body[:300] for source in grounds.cited[:3])]))
    if language == "en" and any(text.startswith(lowered) or f"\n{lowered}" in text for text in quoted):
        return  # A line from its start, so no "not" was left before it.
    if not quoted and (lacking := _lacking(claim, language, grounds)):
        raise Dropped(f"holds {lacking} that its sources lack")
    if reverses(claim, grounds.cited, language, is_order=is_order):
        raise Dropped("reverses what was said")


def _lacking(claim: str, language: str, grounds: Grounds) -> str | None:
    if has_false_identifier(claim, grounds):
        return "an identifier or version"
    plain = claimed_in_digits(without_identifiers(claim), language)
    if has_false_date(claim, plain, grounds):
        return "a date"
    if has_false_time(undated := without_dates(plain), grounds):
        return "a time"
    amounts = CLOCK.sub(" ; ", undated)
    if language == "en":  # Where no space parts thousands, "3 500s" are three errors.
        amounts = re.sub(r"(?<=\d) (?=\d)", " of ", amounts)
    if has_false_quantity(amounts, grounds, date_numbers(plain, grounds)):
        return "a quantity"
    return "a name" if has_false_name(claim, language, grounds) else None
