"""Decides which of Claude's signed thinking may be sent back.

A thinking block is valid only unchanged, and only after the very prefix that it was written for. Earlier blocks
may be left out from the start, but not from the middle. So a reply says what it `saw`, and its thinking is kept
while that still stands before it. If a reply does not say, its thinking is kept only where nothing can have changed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from zlib import crc32

from obsmem_processors.providers.parts import Json, as_text
from obsmem_processors.redaction.rule import MARKER
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View, hoisted
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Native


def is_signed_thinking(part: Json) -> bool:
    """Claude's thinking, as Anthropic, LangChain and the AI SDK spell it."""
    if part["type"] == "reasoning":
        return "signature" in part.get("extras", ()) or "anthropic" in part.get("providerOptions", ())
    return part["type"] in ("thinking", "redacted_thinking")


def signed_thinking(native: Native | None) -> Iterator[Json]:
    envelope = native.value if native and isinstance(native.value, dict) else {}
    for parts in (envelope.get("content"), envelope.get("thinking_blocks")):
        if isinstance(parts, list):
            yield from filter(_is_signed, parts)


def fingerprint(view: View) -> str:
    """A checksum of the whole request."""
    view = hoisted(view, for_anthropic=True)
    prefix = _extended(_head(view), view.messages)
    return _written(crc32(view.note.encode(), prefix) if view.note else prefix)


def as_seen(entries: list[Entry]) -> list[Entry]:
    """Puts entries in the order in which the model saw them.

    An alert that came while it was writing follows its reply.
    """
    last_with = {entry.saw: index for index, entry in enumerate(entries) if entry.saw}
    if not last_with:
        return entries
    seen: list[Entry] = []
    unseen: list[Entry] = []
    saw, hosted_ids = None, set[str | None]()
    for index, entry in enumerate(entries):
        is_reply = entry.role == "assistant" or entry.call_id in hosted_ids
        if saw and index > last_with[saw] and (entry.saw or not is_reply):
            seen += unseen
            saw, unseen = None, []
        if entry.saw and saw is None:
            saw = entry.saw
            while seen and _is_unasked(seen[-1]) and seen[-1].seq > (saw.through or entry.seq):
                unseen.insert(0, seen.pop())
        hosted_ids.update(call.id for call in entry.tool_calls or () if call.hosted)
        seen.append(entry)
    return seen + unseen


def judged(view: View) -> View:
    """With `stale` set on just those messages whose signed thinking must be left out."""
    if not any(any(signed_thinking(message.native)) for message in view.messages if message.native):
        return view
    sent = hoisted(view, for_anthropic=True)
    prefix, previous = _head(sent), Message("", "")
    saw, holds, is_unsure = None, False, False
    stale: dict[int, bool] = {}
    for message in sent.messages:
        if message.entry and message.entry.saw:
            if message.entry.saw != saw:
                saw, holds = message.entry.saw, message.entry.saw.prefix == _written(prefix)
        elif message.role == "assistant" and previous.role != "assistant":
            saw, is_unsure = None, _may_be_unseen(previous, message)
            holds = not (message.stale or view.note or is_unsure)
        if thinking := list(signed_thinking(message.native)):
            holds = holds and MARKER not in as_text(thinking)
            if not holds and saw is None and not is_unsure:
                stale = dict.fromkeys(stale, True)  # Later thinking may have followed on from this.
            stale[id(message)] = not holds
        if message.shortened or MARKER in message.text:
            holds = False  # The rest of this reply was written after the original.
        prefix, previous = _extended(prefix, [message]), message
    return replace(view, messages=[replace(m, stale=stale[id(m)]) if id(m) in stale else m for m in view.messages])


def _is_signed(part: Any) -> bool:
    try:
        return is_signed_thinking(part)
    except (KeyError, TypeError):
        return False


def _is_unasked(entry: Entry) -> bool:
    return (entry.role == "tool" and not entry.call_id) or entry.remember is not None


def _may_be_unseen(previous: Message, reply: Message) -> bool:
    """Whether what stands just before the reply could have come after its request was made."""
    if not previous.entry or not reply.entry:
        return False
    is_stray = previous.role == "tool" and not previous.answers
    return is_stray or previous.entry.remember is not None or previous.entry.thread != reply.entry.thread


def _head(view: View) -> int:
    prefix = crc32(repr([(block.id, len(block.text)) for block in view.blocks]).encode(), view.beside.fingerprint)
    return _extended(prefix, view.systems)


def _extended(prefix: int, messages: Iterable[Message]) -> int:
    """The same whether the messages are given together or one at a time."""
    forms = [
        f"\0{m.role}{m.calls[0].id if m.calls else ''}{('bare' if m.is_bare else 'native') if m.native else ''}{m.text}"
        for m in messages
    ]
    return crc32("".join(forms).encode(errors="replace"), prefix)


def _written(prefix: int) -> str:
    return f"{prefix:08x}"
