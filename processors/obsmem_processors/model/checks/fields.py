"""Makes an extracted field of a model's value, or says why it is dropped."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from obsmem_processors.json_data import leaves
from obsmem_processors.model.checks.evidence import Dropped, Grounds
from obsmem_processors.model.checks.facts import check_facts
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.checks.observations import Checker
from obsmem_processors.model.checks.units import quantities
from obsmem_processors.model.excerpts import ShownEntry
from obsmem_processors.model.extractor import Extractor
from obsmem_processors.model.replies import FieldValue
from obsmem_schemas.fields import Extracted

VALUE_CHARS = 2_000
_QUOTE_CHARS = 300
_MOST_NEW_SHARE = 0.5


def extracted(given: FieldValue, extractors: Sequence[Extractor], checker: Checker) -> Extracted:
    """Raises `Dropped` if the value does not fit its schema, or its entries do not bear it out."""
    name, _, field = given.field.partition(".")
    extractor = next((each for each in extractors if each.name == name and field in each.fields), None)
    if extractor is None:
        raise Dropped("names no field that was declared")
    cited = checker.cited(given.sources)
    quote = " ".join((given.quote or "").split())
    quoted = next((each for each in reversed(cited) if quote and _letters(quote) in _letters(each.text)), None)
    if quoted is None:
        raise Dropped("quotes words that its entry lacks")
    value = _valid(given.value, extractor, field)
    choices = set(_choices(extractor.schema))
    # A field such as `term_months` gives its number a unit.
    unit = next((word for word in re.findall("[a-z]{2,}", field.lower()) if next(quantities(f"1 {word}")).readings), "")
    for leaf in _checkable(value):
        if leaf not in choices:
            _check_leaf(leaf, unit if isinstance(value, int | float) else "", cited)
    return Extracted(
        extractor=name,
        field=field,
        value=value,
        quote=quote[:_QUOTE_CHARS],
        span=quoted.span_of(Wording(quote)),
        time=quoted.entry.time,
        source=quoted.entry.source,
    )


def _valid(value: JsonValue, extractor: Extractor, field: str) -> JsonValue:
    """The value if it fits its schema. A model may send JSON inside a string, so that is tried decoded too."""
    for reading in (value, [_decoded(each) for each in value] if isinstance(value, list) else _decoded(value)):
        with suppress(Exception):  # A user's validator may raise anything.
            if len(json.dumps(reading, ensure_ascii=False, allow_nan=False)) <= VALUE_CHARS and extractor.fits(
                field, reading
            ):
                return reading
    raise Dropped("does not fit its schema")


def _decoded(value: JsonValue) -> JsonValue:
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    return value


def _check_leaf(leaf: str, unit: str, cited: Sequence[ShownEntry]) -> None:
    """A value stands without a sentence round it, so its own entries must hold it, and most of its words."""
    check_facts(f"{leaf} {unit}".rstrip(), Grounds([each.evidence for each in cited]))
    unheld = (word for word in leaf.lower().split() if not any(each.evidence.holds(word) for each in cited))
    new = Wording(" ".join(word for word in unheld if not any(map(str.isdigit, word)))).stems
    new = new.difference(*(Wording(each.evidence.text).stems for each in cited))
    if len(new) > _MOST_NEW_SHARE * len(Wording(leaf).stems):
        raise Dropped("says something else than its entry")


def _checkable(value: JsonValue) -> Iterator[str]:
    """The strings and numbers in a value. True and false are left out, since no source spells them so."""
    return (str(leaf) for leaf in leaves(value) if leaf not in (None, "") and not isinstance(leaf, bool))


def _choices(schema: Any) -> Iterator[str]:
    """The words of the schema's own, which an entry need not hold."""
    for key, part in (
        schema.items() if isinstance(schema, dict) else enumerate(schema if isinstance(schema, list) else ())
    ):
        yield from _checkable(part) if key in ("enum", "const") else _choices(part)


def _letters(text: str) -> str:
    """Only the letters and digits, since a model's quote may differ in case, spacing and quotation marks."""
    return "".join(filter(str.isalnum, text.lower())) or text
