"""Makes an entry of an event: redacted, counted, and digested if it is large."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Any

from pydantic_core import to_json

from obsmem_processors.alerts import is_alert
from obsmem_processors.digest import digest, is_document
from obsmem_processors.documents.reading import ReadFile
from obsmem_processors.documents.wording import summary
from obsmem_processors.intake.files import with_text
from obsmem_processors.intake.native import readable, redact_envelope
from obsmem_processors.intake.settings import IntakeSettings
from obsmem_processors.json_data import compact
from obsmem_processors.providers.attachments import binary_bytes, count_placeholders
from obsmem_processors.redaction import Redactor
from obsmem_processors.tokens import FRAME_TOKENS, clip, count_tokens
from obsmem_schemas.documents import Document
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import DeadLetter, Event, Native, ToolCall
from obsmem_schemas.findings import Finding
from obsmem_schemas.limits import CONTENT_BYTES, MIB, NATIVE_BYTES

RECALL_TOOL = "recall"
_OWN_TOOLS = (RECALL_TOOL, "search")
_DIGEST_TOKENS = range(500, 8_001)
_EDGE_CHARS = 1_000
_FINDINGS_BYTES = MIB // 8
_SAFE_CHARS = CONTENT_BYTES // 6  # A control character takes six bytes in JSON.
_FILE_DATA = re.compile(rb'("file"\s*:\s*\{[^{}]{0,1000}?"data"\s*:\s*")[^"]*')


@dataclass(frozen=True, slots=True)
class Admitted:
    entry: Entry
    original: Event | None
    """Redacted. Set if the entry does not hold all of it, so that it must go to the archive."""


class Intake:
    def __init__(self, settings: IntakeSettings, read_file: ReadFile | None = None) -> None:
        self._read_file = read_file
        self._settings = settings
        self._redact = Redactor(settings.redact_patterns).redact if settings.redact else str

    def admit(self, event: Event, arrived: datetime) -> Admitted:
        """Makes the entry, and says whether the original must be archived. Raises `UnreadableFile`."""
        was_json = not isinstance(event.content, str)
        event, document = with_text(self.redact(event), self._read_file, self._redact)
        content_tokens = count_tokens(event.content)
        call_tokens = _count_calls(event.tool_calls)
        content, shown_tokens, found = event.content, content_tokens, None
        digested = self._is_too_large(event, content_tokens, document)
        if document and (document.attached or (digested and not document.reads_as_output)):
            content, digested = "\n".join(summary(document)), True
            shown_tokens = count_tokens(content)
        elif digested:
            if was_json:
                # A line for each value, so that the digest's line numbers lead somewhere.
                event = event.model_copy(update={"content": json.dumps(json.loads(content), **_ONE_VALUE_A_LINE)})
            content, found = self._digest(event, content_tokens)
            shown_tokens = count_tokens(content)
        calls, native = event.tool_calls, event.native
        if calls and (call_tokens > self._settings.document_tokens or len(to_json(calls)) > CONTENT_BYTES):
            calls = tuple(_shorten(call, len(calls)) for call in calls)
        native_tokens = count_tokens(readable(native.value)) if native else 0
        # An envelope may repeat its calls, but must not bring back what was cut.
        if native_tokens > self._settings.document_tokens + (call_tokens if calls == event.tool_calls else 0):
            native, native_tokens = None, 0
        attachments = count_placeholders(event.content) if native else 0
        native_archived = native is not None and len(native.to_json()) > NATIVE_BYTES
        entry = Entry(
            time=event.time or arrived,
            role=event.role,
            content=content,
            tokens=FRAME_TOKENS + shown_tokens + native_tokens + _count_calls(calls),
            raw_tokens=FRAME_TOKENS + content_tokens + native_tokens + call_tokens,
            id=event.id,
            thread=event.thread,
            tool=event.tool,
            call_id=event.call_id,
            tool_calls=calls or None,
            source=event.source,
            remember=event.remember,
            tags=event.tags or None,
            document=document,
            native=None if native_archived else native,
            native_archived=native_archived,
            saw=event.saw,
            attachments=attachments or None,
            attached_bytes=binary_bytes(native.value) if native and attachments else None,
            digested=digested,
            findings=found,
        )
        is_whole = not digested and calls == event.tool_calls and entry.native is event.native
        return Admitted(_sized(entry), None if is_whole else event)

    def findings_again(self, entry: Entry, original: str) -> tuple[Finding, ...] | None:
        """Works out again the findings that `admit` gave an entry, from its original.

        It goes by `entry.digested`, since the settings may have changed since.
        """
        document = entry.document
        if not entry.digested or (document and (document.attached or not document.reads_as_output)):
            return None
        event = Event(session="-", role=entry.role, tool=entry.tool, content=original)
        return _storable(self._digest(event, count_tokens(original))[1])

    def redact(self, event: Event) -> Event:
        """The event without its secrets, and with its content as text."""
        redact = str if event.role == "tool" and event.tool in self._settings.redact_exempt_tools else self._redact
        changes: dict[str, Any] = {"content": redact(_as_text(event.content))}
        if event.source:
            changes["source"] = redact(event.source)
        if event.tags:
            changes["tags"] = redact_envelope(event.tags, redact)
        if event.tool_calls:
            changes["tool_calls"] = tuple(
                call.model_copy(update={"arguments": redact(call.arguments)}) for call in event.tool_calls
            )
        if event.native:
            changes["native"] = Native(format=event.native.format, value=redact_envelope(event.native.value, redact))
        return event.model_copy(update=changes)

    def dead_letter(self, raw: bytes, reason: str, position: str, session: str | None, time: datetime) -> DeadLetter:
        raw, files = _FILE_DATA.subn(rb"\1", raw)  # A file's bytes cannot be redacted.
        # Redacted before it is cut, since half a secret is not recognised.
        record = self._redact(raw[: 2 * MIB].decode(errors="replace"))[:MIB]
        whole = len(raw) <= MIB and len(record) < MIB and not files
        return DeadLetter(time=time, position=position, reason=reason, session=session, record=record, whole=whole)

    def _is_too_large(self, event: Event, tokens: int, file: Document | None) -> bool:
        if event.role == "system":
            return False
        if len(event.content) > _SAFE_CHARS and len(to_json(event.content[: CONTENT_BYTES + 1])) > CONTENT_BYTES:
            return True
        if event.role != "tool" or (file and not file.reads_as_output):
            return tokens > self._settings.document_tokens
        inline, document = self._inline_tokens(event), self._settings.document_tokens
        if event.tool == RECALL_TOOL or tokens <= min(inline, document):
            return False
        if tokens > max(inline, document):
            return True
        return tokens > (inline if _is_machine_output(event) else document)

    def _inline_tokens(self, event: Event) -> int:
        return self._settings.inline_tokens_by_tool.get(event.tool or "", self._settings.inline_tokens)

    def _digest(self, event: Event, tokens: int) -> tuple[str, tuple[Finding, ...]]:
        most = min(_DIGEST_TOKENS[-1], max(_DIGEST_TOKENS[0], self._inline_tokens(event)))
        budget = None if most == _DIGEST_TOKENS[-1] else min(most, max(tokens // 5, _DIGEST_TOKENS[0] // 5))
        made = digest(event.content, budget, tool=event.tool, raw_tokens=tokens)
        text = made.text[: _SAFE_CHARS - 3 * _EDGE_CHARS]
        if event.role != "tool":
            # People put the question before or after what they paste.
            text = f"{event.content[:_EDGE_CHARS]}\n[…]\n{text}\n[…]\n{event.content[-_EDGE_CHARS:]}"
        return text, made.findings


_ONE_VALUE_A_LINE: dict[str, Any] = {"ensure_ascii": False, "separators": (",\n", ":")}


def _is_machine_output(event: Event) -> bool:
    """Whether it is a tool's output other than a document, an alert, or a result of obsmem's own tools."""
    if event.role != "tool" or event.tool in _OWN_TOOLS:
        return False
    return not (is_document(event.content) or is_alert(event.content))


def _sized(entry: Entry) -> Entry:
    if (size := len(entry.to_json())) > _FINDINGS_BYTES and entry.findings:
        entry = entry.model_copy(update={"findings": _storable(entry.findings)})
        size = len(entry.to_json())
    return entry.model_copy(update={"size": size})


def _storable(best_first: Sequence[Finding]) -> tuple[Finding, ...]:
    """As many whole findings as an entry has room for."""
    sizes = accumulate(len(each.to_json()) for each in best_first)
    return tuple(each for each, size in zip(best_first, sizes, strict=True) if size <= _FINDINGS_BYTES)


def _as_text(content: Any) -> str:
    return content if isinstance(content, str) else compact(content)


def _count_calls(calls: tuple[ToolCall, ...] | None) -> int:
    """The rest of a long id is a signature, which no model reads."""
    return sum(FRAME_TOKENS + count_tokens(f"{call.id[:64]} {call.name} {call.arguments}") for call in calls or ())


def _shorten(call: ToolCall, call_count: int) -> ToolCall:
    """The arguments stay JSON, which providers insist on."""
    start = clip(call.arguments[: _SAFE_CHARS // 2 // call_count], _DIGEST_TOKENS[-1] // call_count)
    if start == call.arguments:
        return call
    return call.model_copy(update={"arguments": json.dumps({"shortened": True, "start": start}, ensure_ascii=False)})
