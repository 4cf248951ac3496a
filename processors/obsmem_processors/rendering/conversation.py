"""Arranges tail entries as a conversation that any provider accepts.

A turn is a run of assistant messages, then one result for each of their calls. It stays open until the
assistant speaks again, and what else arrives meanwhile follows its results. Once the assistant has spoken
again the model has seen the turn, so it is never changed: a result later than that stands by itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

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
    calls: tuple[ToolCall, ...] = ()
    """With ids that are unique in the conversation."""
    answers: ToolCall | None = None
    """The call that a tool's message answers. Without one it is shown as marked text."""
    stale: bool = False
    """What stands before it has changed since the model wrote it, so its signed reasoning would be refused."""

    def envelope(self, format: str) -> dict[str, Any]:
        native = self.native
        return native.value if native and native.format == format and isinstance(native.value, dict) else {}

    @property
    def digested(self) -> bool:
        return self.entry is not None and self.entry.digested

    def marked_text(self) -> str:
        """A tool's message as text that names the tool."""
        tool, source = self.origin()
        return wording.tool_output(tool, source, self.text)

    def origin(self) -> tuple[str | None, str | None]:
        tool, source = (self.entry.tool, self.entry.source) if self.entry else (None, None)
        return self.answers.name if self.answers else tool, source


def visible(tail: Sequence[Entry], thread: str | None) -> list[Entry]:
    """A thread sees its own entries and those of no thread. No thread sees all."""
    withdrawn = {entry.call_id for entry in tail if entry.tool == WITHDRAWAL}
    if withdrawn:
        tail = [entry for entry in tail if entry.tool != WITHDRAWAL and str(entry.seq) not in withdrawn]
    return [entry for entry in tail if entry.role != "system" and (thread is None or entry.thread in (None, thread))]


def arrange(entries: Iterable[Entry], changed_at: int = 0) -> list[Message]:
    """`changed_at` is the newest entry at the time when the prefix last changed."""
    messages: list[Message] = []
    waiting: list[tuple[ToolCall, ToolCall]] = []  # Each open call as it was sent, and as it is shown.
    later: list[Message] = []
    used_ids: set[str] = set()
    previous_role, asked_at = "", 0

    def close_turn() -> None:
        messages.extend(Message("tool", wording.NO_RESULT, answers=shown) for _, shown in waiting)
        messages.extend(later)
        waiting.clear()
        later.clear()

    for entry in entries:
        role = entry.role
        text = wording.digest_line(entry) + entry.content if entry.digested else entry.content
        message = Message(role, text, entry, entry.native)
        if role == "assistant":
            if waiting and not (previous_role == role and (entry.tool_calls or message.envelope("responses"))):
                close_turn()
            # The request was made after the entry before this turn, perhaps still with the old prefix.
            message.stale = asked_at <= changed_at > 0
            for sent in entry.tool_calls or ():
                shown = _renamed(sent, used_ids) if sent.id in used_ids else sent
                used_ids.add(shown.id)
                waiting.append((sent, shown))
                message.calls += (shown,)
            messages.append(message)
        else:
            asked_at = entry.seq
            if waiting and role == "tool" and (index := _find_call(waiting, entry)) is not None:
                message.answers = waiting.pop(index)[1]
                messages.append(message)
                if later and not waiting:
                    close_turn()
            else:
                (later if waiting else messages).append(message)
        previous_role = role
    close_turn()
    return messages


def _renamed(call: ToolCall, used_ids: set[str]) -> ToolCall:
    while call.id in used_ids:
        call = call.model_copy(update={"id": f"{call.id}_{len(used_ids)}"})
    return call


def _find_call(waiting: list[tuple[ToolCall, ToolCall]], result: Entry) -> int | None:
    for index, (sent, _) in enumerate(waiting):
        if sent.id == result.call_id if result.call_id else sent.name == result.tool:
            return index
    return None
