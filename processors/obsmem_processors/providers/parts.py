"""Takes the text out of a message's content parts, and puts it back. An envelope holds no text of its own."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from obsmem_processors.providers.attachments import ATTACHMENTS, LINES, is_attachment
from obsmem_processors.providers.holes import CACHE_MARKERS, Content, Filler, filled, hollow

Json = dict[str, Any]

TEXT_TYPES = frozenset({"text", "input_text", "output_text"})
REQUIRED_NULLS = frozenset(
    {"document_title", "title", "outputs", "code", "result", "param", "keys", "caption", "thumbnail_url"}
)
"""Fields that a request must have even if they are null. Other nulls are left out, since some are refused."""

_MEDIA_KEYS = frozenset({"image_url", "input_audio", "file", "file_id", "file_data", "file_url", "base64"})
_USUAL_ID = re.compile(r"[A-Za-z0-9_-]{0,40}")


def split(content: Any) -> tuple[Any, list[Json] | None]:
    """The text of `content`, and its parts without their text, or None if the text says it all."""
    if not is_parts(content):
        return ("" if content is None else content), None
    text = Content()
    parts = [without_nulls(without_keys(part, *CACHE_MARKERS)) for part in content]
    is_plain = all(map(_is_plain, parts))
    parts = [_hollow_part(part, text) for part in parts]
    return str(text), None if is_plain else parts


def restore(parts: list[Json], text: str, *, shortened: bool = False) -> list[Json]:
    """The parts with `text` back in them."""
    filler = Filler(text, shortened=shortened)
    restored = []
    for part in parts:
        if LINES not in part or is_attachment(part):
            restored.append(filled(part, filler))
        elif (own := filler.take(part[LINES])) is not None:
            restored.append(_with_text(without_keys(part, LINES), own))
    if not all(isinstance(part["type"], str) for part in restored) or (text and not restored):
        raise ValueError("the envelope has no place for the text")
    return restored


def split_item(item: Json) -> tuple[str, Json]:
    """As `split`, for one item or block."""
    text = Content()
    envelope = hollow(without_nulls(item), text)
    return str(text), envelope


def around_results(
    parts: list[Json], format: str, answered: Callable[[Json], Any], said: Callable[[list[Json]], Json]
) -> list[Json]:
    """A reply as events. What the provider's own tools found is not the agent's word, so each result is its own event.

    `answered` gives the id of the call that a part is the result of, and `said` makes an event of other parts.
    """
    events: list[Json] = []
    for call_id, group in groupby(parts, answered):
        run = list(group)
        results = (split_item(part) for part in run)
        events += (
            (event("tool", text, format, {"block": block}, call_id=call_id) for text, block in results)
            if call_id
            else [said(run)]
        )
    return events or [said([])]


def is_parts(content: Any) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("type"), str) for part in content
    )


def part_types(content: Any) -> set[str]:
    return {part["type"] for part in content} if is_parts(content) else set()


def split_output(output: Any) -> tuple[Any, list[Json] | None]:
    """As `split`, for a tool: its list of records stays JSON, even if it is empty or each record has a `type`."""
    is_content = is_parts(output) and any(
        _is_plain(without(part, *CACHE_MARKERS)) or _has_media(part) for part in output
    )
    return split(output) if is_content or output is None else (output, None)


def without_keys(value: Json, *keys: str) -> Json:
    return {key: item for key, item in value.items() if key not in keys}


def without(value: Json, *keys: str) -> Json:
    """A copy without these keys, and without any key whose value is null."""
    return {key: item for key, item in value.items() if key not in keys and item is not None}


def only(value: Json, keys: Iterable[str]) -> Json:
    return {key: value[key] for key in keys if value.get(key)}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def event(role: Any, content: Any, format: str, envelope: Json | None = None, **fields: Any) -> Json:
    native = {"format": format, "value": envelope} if envelope else None
    return {"role": role, "content": content} | without(fields | {"native": native})


def tool_call(id: Any, name: Any, arguments: Any, format: str | None, *, hosted: bool = False) -> Json:
    """A call as an event holds it. An unusual id is kept with its format, since other providers may refuse it."""
    issuer = None if _USUAL_ID.fullmatch(str(id)) else format
    return {"id": id, "name": name, "arguments": as_text(arguments)} | without(
        {"issuer": issuer, "hosted": hosted or None}
    )


def without_nulls(item: Json) -> Json:
    return {key: each for key, each in item.items() if each is not None or key in REQUIRED_NULLS}


def _is_plain(part: Json) -> bool:
    extras = (value for key, value in part.items() if key not in ("type", "text"))
    return part["type"] in TEXT_TYPES and isinstance(part.get("text"), str) and not any(extras)


def _has_media(part: Json) -> bool:
    return part["type"] in ATTACHMENTS and not _MEDIA_KEYS.isdisjoint(part)


def _hollow_part(part: Json, text: Content) -> Json:
    if part["type"] not in TEXT_TYPES and part["type"] != "refusal":
        return dict(hollow(part, text))
    key = "refusal" if part["type"] == "refusal" else "text"
    if part.get("logprobs"):
        part = part | {"logprobs": []}  # They spell the text again, where no secret would be found.
    return without_keys(part, key) | {LINES: text.add(as_text(part.get(key, "")))}


def _with_text(part: Json, text: str) -> Json:
    if part["type"] == "document":  # As the first release stored a text document.
        return part | {"source": part["source"] | {"data": text}}
    return part | {"refusal" if part["type"] == "refusal" else "text": text}
