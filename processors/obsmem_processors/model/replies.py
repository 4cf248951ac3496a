"""The forms that replies take, and the checks on a reply as a whole."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from obsmem_processors.model.client import Reply
from obsmem_schemas.observations import Actor, Kind, Priority

TEXT_CHARS = 1_500
"""The longest text of one observation."""
_REPLY_CHARS = 200_000
_REPEATS = 3
_STUTTER = re.compile(r"(\S.{3,80}?)\1{4}")


class Rejected(Exception):
    """Says why, to the model and to the operator, without quoting the reply."""


def _closed(schema: dict[str, Any]) -> None:
    """OpenAI's strict mode wants every field required and no other allowed."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for field in schema["properties"].values():
        field.pop("default", None)


class Form(BaseModel):
    model_config = ConfigDict(json_schema_extra=_closed, str_strip_whitespace=True, defer_build=True)


_AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Proposal(Form):
    sources: list[int]
    actor: Annotated[Actor, _AnyCase]
    kind: Annotated[Kind, _AnyCase]
    priority: Annotated[Priority, _AnyCase]
    text: str
    date_words: str | None = None
    date: str | None = None


class Proposals(Form):
    observations: list[Proposal]
    task: str | None = None


class Edit(Form):
    lines: list[int]
    text: str | None


class Edits(Form):
    edits: list[Edit]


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
    try:
        return form.model_validate_json(text[max(0, text.find("{")) : text.rfind("}") + 1])
    except ValidationError as error:
        field = next((part for part in reversed(error.errors()[0]["loc"]) if isinstance(part, str)), None)
        raise Rejected(f"its field `{field}` was missing or wrong" if field else "it was not JSON") from None


def refuse_loops(items: Iterable[Hashable]) -> None:
    """An item includes what it cites, so that the same words about different entries are no loop."""
    if max(Counter(items).values(), default=0) >= _REPEATS:
        raise Rejected("it repeated itself")


def refuse_stutter(text: str, source: Iterable[str]) -> None:
    """Logs repeat themselves too, so only a repetition that the source lacks counts."""
    if (found := _STUTTER.search(text[:TEXT_CHARS])) and not any(found[0].lower() in each for each in source):
        raise Rejected("it repeated itself")
