"""Reads events from JSON Lines and from saved transcripts."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from obsmem_processors.providers import ToolNames, to_events
from obsmem_processors.providers.chat import REASONING
from obsmem_schemas.limits import NESTING_LEVELS

Read = tuple[str, bytes | ValueError]

_MESSAGE_LISTS = ("messages", "traj", "history", "input")
_TOO_DEEP = f"the JSON is nested more than {NESTING_LEVELS} levels deep"
_OBJECT_LINE = re.compile(rb"\{.*\}\s*")
_DECODER = json.JSONDecoder(strict=False)  # As lenient as intake, which has the last word.
_VALUE_START = re.compile(r"\S")
_NO_EVENTS = re.compile(rf'[\ufeff\s]*+(?:\[\s*+\]|\{{\s*+"(?:{"|".join(_MESSAGE_LISTS)})":\s*+\[\s*+\]\s*+\}})?\s*+')
_JSON_START = re.compile(r'^\ufeff?[ \t]*+(?:\[\s*+)?\{\s*+"', re.MULTILINE)
_EVENT_KEY = re.compile(r'"(session|role|content|parts|tool_calls|call_id|arguments|output)"\s*+:')
_EVENT_KEY_PAIRS = (
    *({"role", other} for other in ("content", "session", "parts", "tool_calls")),
    *({"call_id", other} for other in ("arguments", "output")),
    {"session", "content"},
)


def holds_events(text: str) -> bool:
    """Whether it is meant as events or a transcript, even a broken or empty one, and so is no tool's output."""
    if _NO_EVENTS.fullmatch(text):
        return True
    keys = {found[1] for found in _EVENT_KEY.finditer(text)} if _JSON_START.search(text) else set()
    return any(pair <= keys for pair in _EVENT_KEY_PAIRS)


def read_events(stream: Iterable[bytes], session: str | None, transcript_session: str | None = None) -> Iterator[Read]:
    """Each event as JSON, or why there is none, with its place. `session` overrides the events' own.

    A transcript that names no session goes to `transcript_session`.
    JSON Lines are streamed. JSON that spans lines is read whole.
    """
    reader = _Reader(session, transcript_session)
    lines = ((number, line.removeprefix(codecs.BOM_UTF8)) for number, line in enumerate(stream, 1))
    first = _next_filled(lines)
    if not first or not _is_unfinished(first[-1][1]):
        return reader.lines(chain(first, lines))
    head = first + _next_filled(lines)
    opening = first[-1][1].strip()
    if _OBJECT_LINE.fullmatch(head[-1][1]) and not (opening.startswith(b"[") or opening.endswith(b"[")):
        return reader.lines(chain(head, lines))
    return reader.document([*head, *lines])


def _next_filled(lines: Iterator[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    """The lines up to the next that is not blank."""
    taken = []
    for line in lines:
        taken.append(line)
        if line[1].strip():
            break
    return taken


def _load(line: bytes) -> Any:
    return _DECODER.decode(line.decode(errors="replace"))


def _is_unfinished(line: bytes) -> bool:
    try:
        _load(line.strip())
    except json.JSONDecodeError as error:
        return bool(error.doc.strip()) and not error.doc[error.pos :].strip()
    except (ValueError, RecursionError):
        pass
    return False


def _broken(error: ValueError | RecursionError) -> ValueError:
    if isinstance(error, json.JSONDecodeError):
        return ValueError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    return ValueError(_TOO_DEEP if isinstance(error, RecursionError) else f"not valid JSON: {error}")


def _messages_in(value: Any) -> list[Any] | None:
    """A transcript's messages, or None if `value` is no transcript."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and "role" not in value and "call_id" not in value:
        return next((value[key] for key in _MESSAGE_LISTS if isinstance(value.get(key), list)), None)
    return None


class _Reader:
    def __init__(self, session: str | None, transcript_session: str | None) -> None:
        self._session = session
        self._transcript_session = transcript_session
        self._tool_names = ToolNames()

    def lines(self, lines: Iterable[tuple[int, bytes]]) -> Iterator[Read]:
        for number, padded in lines:
            if not (line := padded.strip()):
                continue
            try:
                value = _load(line)
            except (ValueError, RecursionError) as error:
                yield f"line {number}", _broken(error)
            else:
                yield from self._value(f"line {number}", value, line)

    def document(self, lines: list[tuple[int, bytes]]) -> Iterator[Read]:
        """One or more JSON values that span lines."""
        values, number, end = [], 1, 0
        try:
            text = b"".join(line for _, line in lines).decode(errors="replace")
            while start := _VALUE_START.search(text, end):
                number += text.count("\n", end, start.start())
                value, end = _DECODER.raw_decode(text, start.start())
                values.append((number, value))
                number += text.count("\n", start.start(), end)
        except (ValueError, RecursionError) as error:
            if not values and any(_OBJECT_LINE.fullmatch(line) for _, line in lines):
                yield from self.lines(lines)  # JSON Lines after all, of which the first two are broken.
                return
            failure = [(f"line {getattr(error, 'lineno', number)}", _broken(error))]
        else:
            failure = []
        for number, value in values:
            yield from self._value(f"line {number}", value)
        yield from failure

    def _value(self, place: str, value: Any, line: bytes | None = None) -> Iterator[Read]:
        if (messages := _messages_in(value)) is None:
            yield from self._message(place, value, self._session, line)
            return
        request = value if isinstance(value, dict) else {}
        session = self._session or request.get("session")
        if not session and not any(isinstance(message, dict) and "session" in message for message in messages):
            session = self._transcript_session
        within = "" if place == "line 1" else f"{place}, "
        if system := request.get("system") or request.get("instructions"):
            yield from self._message(f"{within}system message", {"role": "system", "content": system}, session)
        for number, message in enumerate(messages, 1):
            if isinstance(message, dict):
                # Only the server that wrote it wants it back, and only in that conversation. OpenAI's has no such keys.
                message = {key: each for key, each in message.items() if key not in REASONING}
            yield from self._message(f"{within}message {number}", message, session)

    def _message(self, place: str, message: Any, session: str | None, line: bytes | None = None) -> list[Read]:
        try:
            return [
                (place, self._encode(event, session, line if event is message else None))
                for event in to_events(message)
            ]
        except RecursionError:
            return [(place, ValueError(_TOO_DEEP))]
        except ValueError as error:
            return [(place, error)]

    def _encode(self, event: dict[str, Any], session: str | None, line: bytes | None) -> bytes:
        filled = self._tool_names.fill(str(session or event.get("session")), event)
        if session is not None and event.get("session") != session:
            filled = filled | {"session": session}
        if line is not None and filled is event:
            return line
        # For a lone surrogate, `backslashreplace` writes just what JSON's own escape is.
        return json.dumps(filled, ensure_ascii=False).encode(errors="backslashreplace")
