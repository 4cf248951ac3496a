"""Arranges tail entries as a conversation that any provider accepts.

A turn is a run of assistant messages, then one result for each of their calls. It stays open until the
assistant speaks again, and what else arrives meanwhile follows its results. Once the assistant has spoken
again the model has seen the turn, so it is never changed: a result later than that stands by itself.

A hosted call is one that the provider answers, perhaps turns later. Both it and its result are part of what the
assistant says: in their own format they are what they were, and in any other they are text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from obsmem_processors.providers.files import UNREAD_ATTACHMENT
from obsmem_processors.rendering import wording
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Native, ToolCall

WITHDRAWAL = "obsmem.withdraw"
"""The `tool` of an entry that hides itself and the entry whose `seq` is its `call_id`."""


@dataclass(slots=True)
class Message:
    role: str
    text: str
    entry: Entry | None = None
    """None if nobody said it."""
    native: Native | None = None
    shortened: bool = False
    calls: tuple[ToolCall, ...] = ()
    """Those that the agent answers, with ids that are unique in the conversation."""
    answers: ToolCall | None = None
    """The call that a tool's message answers. Without one it is shown as marked text."""
    hosted: ToolCall | None = None
    """The hosted call whose result this is."""
    body: str | None = None
    """What goes back into the envelope, where `text` also spells out a hosted call or marks its result."""
    is_bare: bool = False
    """Its attachments have given way to their placeholders."""
    stale: bool = False
    """What stands before it may have changed since the model wrote it, so its signed reasoning would be refused."""

    def envelope(self, format: str) -> dict[str, Any]:
        native = self.native
        return native.value if native and native.format == format and isinstance(native.value, dict) else {}

    @property
    def own_text(self) -> str:
        return self.text if self.body is None else self.body

    def marked_text(self) -> str:
        """A tool's message as text that names the tool."""
        tool, source = self.origin()
        return wording.tool_output(tool, source, self.text)

    def origin(self) -> tuple[str | None, str | None]:
        tool, source = (self.entry.tool, self.entry.source) if self.entry else (None, None)
        call = self.answers or self.hosted
        return call.name if call else tool, source

    def hosted_calls(self) -> list[ToolCall]:
        return [call for call in self.entry.tool_calls or () if call.hosted] if self.entry else []

    def saying(self, text: str) -> "Message":
        """The same message, with `text` as its own words."""
        if self.hosted:
            return replace(self, text=wording.tool_output(*self.origin(), text), body=text)
        if calls := self.hosted_calls():
            return replace(self, text="\n".join(filter(None, [text, *map(wording.hosted_call, calls)])), body=text)
        return replace(self, text=text)


def message_of(entry: Entry) -> Message:
    return Message(entry.role, wording.preface(entry) + entry.content, entry, entry.native, entry.digested)


def visible(tail: Sequence[Entry], thread: str | None) -> list[Entry]:
    """The entries that a thread sees: its own, and those without a thread. With `thread=None`, every thread's."""
    # An attached file is in the message that brought it.
    shown = [
        entry
        for entry in tail
        if (thread is None or entry.thread in (None, thread))
        and not (entry.source and (entry.document.attached if entry.document else entry.tool == UNREAD_ATTACHMENT))
    ]
    if withdrawn := {entry.call_id for entry in tail if entry.tool == WITHDRAWAL}:
        return [entry for entry in shown if entry.tool != WITHDRAWAL and str(entry.seq) not in withdrawn]
    return shown


def arrange(entries: Iterable[Entry], changed_at: int = 0) -> list[Message]:
    """`changed_at` is the newest entry at the time when the prefix last changed."""
    messages: list[Message] = []
    waiting: list[tuple[ToolCall, ToolCall]] = []  # Each open call as it was sent, and as it is shown.
    hosted: dict[str | None, ToolCall] = {}
    later: list[Message] = []
    used_ids: set[str] = set()
    previous, asked_at = Message("", ""), 0

    def close_turn() -> None:
        messages.extend(Message("tool", wording.NO_RESULT, answers=shown) for _, shown in waiting)
        messages.extend(later)
        waiting.clear()
        later.clear()

    for entry in entries:
        role = entry.role
        message = (
            message_of(entry) if entry.digested or entry.document else Message(role, entry.content, entry, entry.native)
        )
        if hosted and role == "tool" and entry.call_id in hosted:
            message = replace(message, role="assistant", hosted=hosted.pop(entry.call_id)).saying(message.text)
        if message.role == "assistant":
            if waiting and not _is_same_reply(previous, message):
                close_turn()
            # The request was made after the entry before this turn, perhaps still with the old prefix.
            message.stale = asked_at <= changed_at > 0
            for sent in entry.tool_calls or ():
                if sent.hosted:
                    hosted[sent.id] = sent
                    continue
                shown = _renamed(sent, used_ids) if sent.id in used_ids else sent
                used_ids.add(shown.id)
                waiting.append((sent, shown))
                message.calls += (shown,)
            messages.append(message.saying(message.text) if hosted and not message.hosted else message)
        else:
            asked_at = entry.seq
            if waiting and role == "tool" and (index := _find_call(waiting, entry)) is not None:
                message.answers = waiting.pop(index)[1]
                messages.append(message)
                if later and not waiting:
                    close_turn()
            else:
                (later if waiting else messages).append(message)
        previous = message
    close_turn()
    return messages


def _is_same_reply(previous: Message, message: Message) -> bool:
    has_calls = message.entry and message.entry.tool_calls
    goes_on = has_calls or message.hosted or previous.hosted or message.envelope("responses")
    return previous.role == "assistant" and bool(goes_on)


def _renamed(call: ToolCall, used_ids: set[str]) -> ToolCall:
    while call.id in used_ids:
        call = call.model_copy(update={"id": f"{call.id}_{len(used_ids)}", "issuer": None})
    return call


def _find_call(waiting: list[tuple[ToolCall, ToolCall]], result: Entry) -> int | None:
    for index, (sent, _) in enumerate(waiting):
        if sent.id == result.call_id if result.call_id else sent.name == result.tool:
            return index
    return None
