"""Shorter forms of one message. Its envelope stays, so that it is still the item that its provider expects."""

from dataclasses import replace
from functools import lru_cache

from obsmem_processors.intake.native import readable
from obsmem_processors.providers.attachments import without_attachments
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import count_attachments, fixed_cost
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.entries import Entry


def bare(message: Message) -> Message:
    """The message with placeholders in place of its attachments."""
    if not (native := message.native) or message.is_bare or not count_attachments(message):
        return message
    try:
        value = without_attachments(native.value, "input_text" if native.format == "responses" else "text")
    except ValueError:
        return replace(message, native=None, is_bare=True)
    return replace(message, native=native.model_copy(update={"value": value}), is_bare=True)


def as_reference(message: Message, entry: Entry) -> Message:
    """A tool's output as a line that says where to find it."""
    text = wording.reference(entry)
    message = bare(message)
    envelope_tokens = count_tokens(readable(message.native.value)) if message.native else 0
    fields = {"content": text, "tokens": fixed_cost(text) + envelope_tokens, "digested": False}
    return _shortened(message, entry.model_copy(update=fields))


def as_extract(message: Message, entry: Entry, budget: int) -> Message:
    """Its content in about `budget` tokens, under the line that says how to page through the original."""
    # A digest of a digest would give the wrong lines.
    text, saved = _extract(entry.content, budget, entry.role != "tool", entry.digested)
    fields = {"content": text, "tokens": entry.tokens - saved, "digested": True}
    return _shortened(message, entry.model_copy(update=fields))


def _shortened(message: Message, entry: Entry) -> Message:
    shown = entry.model_copy(update={"native": message.native, "findings": None})
    return replace(message, entry=shown, shortened=True).saying(wording.preface(entry) + entry.content)


@lru_cache(maxsize=32)
def _extract(content: str, budget: int, is_said: bool, is_digest: bool) -> tuple[str, int]:
    """The extract, and the tokens that it saves."""
    from obsmem_processors.digest import digest  # Slow to load, and most readings never need it.

    tokens = count_tokens(content)
    if tokens <= budget:
        return content, 0
    # People put the question before or after what they paste.
    edge = budget // 8 if is_said else 0
    text = clip(content, budget - 2 * edge) if is_digest else digest(content, budget - 2 * edge, raw_tokens=tokens).text
    if edge:
        text = f"{'' if is_digest else content[:edge]}\n[…]\n{text}\n[…]\n{content[-edge:]}"
    return text, tokens - count_tokens(text)
