"""The forms that replies take. A slip in one part of a reply costs at most that part."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from obsmem_processors.model.client import Reply
from obsmem_schemas.observations import Actor, Kind, Priority

EpisodeMark = Literal["guess", "conclusion", "correction", "change", "helped", "no_help"]

_REPLY_CHARS = 200_000
_REPEATS = 3
_LONGEST_RANGE = 1_000
_START = re.compile(r"\{|\[(?=\s*[{\]])")
_TRAILING_COMMA = re.compile(r'("(?>[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)
_RANGE = re.compile(r"(\d{1,15})(?:\s*(?:-|–|\.\.|to)\s*[#L]?(\d{1,15}))?")


class Rejected(Exception):
    """Says why, to the model and to the operator, without quoting the reply."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.advice = advice
        """For the model alone, so it may quote."""


def _closed(schema: dict[str, Any]) -> None:
    """OpenAI's strict mode wants every field required and no other allowed."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)


class Form(BaseModel):
    model_config = ConfigDict(
        json_schema_extra=_closed, str_strip_whitespace=True, coerce_numbers_to_str=True, defer_build=True
    )


def _numbers(given: object) -> list[int]:
    """Reads line numbers in any of the forms `[20, 21]`, `20`, `"20-24"` and `["#20", "L3"]`."""
    ranges = [(int(first), int(last or first)) for first, last in _RANGE.findall(str(given))[:_LONGEST_RANGE]]
    return sorted({n for first, last in ranges if last - first < _LONGEST_RANGE for n in range(first, last + 1)})


def _one_of(words: Any, default: str | None) -> BeforeValidator:
    return BeforeValidator(lambda given: word if (word := str(given).strip().lower()) in get_args(words) else default)


def _or(blank: object) -> WrapValidator:
    def validate(given: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(given)
        except ValidationError:
            return handler(blank)

    return WrapValidator(validate)


_Numbers = Annotated[list[int], BeforeValidator(_numbers)]
_OptionalText = Annotated[str | None, _or(None)]


class Proposal(Form):
    sources: _Numbers = []
    actor: Annotated[Actor | None, _one_of(Actor, None)] = None
    kind: Annotated[Kind, _one_of(Kind, "statement")] = "statement"
    priority: Annotated[Priority, _one_of(Priority, "medium")] = "medium"
    text: str = ""
    date_words: _OptionalText = None
    date: _OptionalText = None
    replaces: _Numbers = []
    mark: Annotated[EpisodeMark | None, _one_of(EpisodeMark, None)] = None


class Proposals(Form):
    observations: list[Annotated[Proposal, _or({})]]
    task: _OptionalText = None


# Strict mode allows no value of any type, so an object comes as JSON text.
_ANY_VALUE = {
    "anyOf": [
        *({"type": name} for name in ("string", "number", "boolean", "null")),
        {"type": "array", "items": {"type": "string"}},
    ]
}


class FieldValue(Form):
    field: str = ""
    sources: _Numbers = []
    quote: _OptionalText = None
    value: Annotated[JsonValue, WithJsonSchema(_ANY_VALUE)] = None


class ProposalsWithFields(Proposals):
    fields: Annotated[list[Annotated[FieldValue, _or({})]], _or([])] = []


class Edit(Form):
    lines: _Numbers = []
    text: str | None
    outdated_by: Annotated[int | None, _or(None)] = None


class Edits(Form):
    edits: list[Annotated[Edit, _or({"text": None})]]


F = TypeVar("F", bound=Form)


@cache
def schema_of(form: type[Form]) -> dict[str, Any]:
    return form.model_json_schema()


def parse(reply: Reply, form: type[F]) -> F:
    if reply.refused:
        raise Rejected("it was a refusal")
    if reply.cut_off:
        raise Rejected("it was cut off")
    if len(reply.text) > _REPLY_CHARS:
        raise Rejected("it was too long")
    # Endpoints that ignore the schema let models think aloud first, or put a code fence round the JSON.
    text = reply.text.partition("</think>")[2] if reply.text.lstrip().startswith("<think>") else reply.text
    if not text.strip():
        raise Rejected("it was empty")
    start = _START.search(text)
    try:
        mended = _TRAILING_COMMA.sub(r"\1", text[start.start() :] if start else "")
        value, _ = json.JSONDecoder(strict=False).raw_decode(mended)
    except (ValueError, RecursionError):
        raise Rejected("it was not JSON") from None
    items = next(iter(form.model_fields))
    try:
        return form.model_validate({items: value} if isinstance(value, list) else value)
    except (ValidationError, RecursionError):
        raise Rejected(f"its field `{items}` was missing or wrong") from None


def refuse_loops(items: Iterable[Hashable]) -> None:
    """Rejects a reply that repeats an item. The same words about different entries are different items."""
    if max(Counter(items).values(), default=0) >= _REPEATS:
        raise Rejected("it repeated itself")
