"""Finds the thread that a history goes on from, when the client does not name it.

A conversation's thread is named after its system prompt and first message. A history that departs from its thread is
an edit, a request for another reply, or a second conversation with the same start. If what it leaves behind is only
talk, that is withdrawn. Otherwise it stays, and the history goes on in a branch: a thread whose name ends with `@` and
the last entry that the two share.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from zlib import crc32

from obsmem.integrations.history import message_id, name_in, standing
from obsmem_processors.intake.admit import RECALL_TOOL
from obsmem_schemas.context import Snapshot
from obsmem_schemas.entries import Entry

PREFIX = "proxy-"
_TELLING_CHARS = 40
"""Two conversations are unlikely to get the same reply if it is this long."""


@dataclass(frozen=True, slots=True)
class Continuation:
    thread: str
    known: int = 0
    """How many of the history's messages the thread is known to have."""
    anew: int | None = None
    """From here on, the messages cannot have been observed in this thread. None if that cannot be told."""
    withdrawn: Sequence[Entry] = ()
    lineage: Sequence[Entry] = ()
    """The entries that the history goes on from."""


@dataclass(slots=True)
class _Message:
    """As it was recorded."""

    name: str
    entries: list[Entry]

    @property
    def role(self) -> str:
        """An attached file has an entry before its message, and a recall's result one after."""
        return next((entry.role for entry in self.entries if entry.role != "tool"), "tool")

    @property
    def tools(self) -> set[str]:
        return {call.name for entry in self.entries for call in entry.tool_calls or ()}

    @property
    def is_recall(self) -> bool:
        """A round of the proxy's own, which no history has."""
        return self.entries[-1].tool == RECALL_TOOL and self.role == "assistant" and len(self.tools) == 1


@dataclass(frozen=True, slots=True)
class _Fit:
    thread: str
    messages: list[_Message]
    pairs: list[tuple[int, int]]
    """The index of each message that both have, in the thread and in the history."""

    def is_telling(self) -> bool:
        replies = [self.messages[index] for index, _ in self.pairs if self.messages[index].role == "assistant"]
        return any(each.tools or len(each.entries[-1].content) >= _TELLING_CHARS for each in replies)

    def is_window(self) -> bool:
        """Whether the history is a window on this thread: they share a reply, and do not start differently."""
        return 0 in self.pairs[0] and any(self.messages[index].role == "assistant" for index, _ in self.pairs)


def root_of(system: bytes, first_name: str) -> str:
    """What the names of a conversation's threads start with."""
    return f"{PREFIX}{crc32(first_name.encode(), crc32(system)):08x}"


def locate(names: Sequence[str], root: str, snapshot: Snapshot, within: str | None = None) -> Continuation:
    """`names` are those of the history's messages. `within` is its thread, if an earlier call has found that."""
    lineages, observed = Lineages(snapshot.tail), snapshot.log.observed_through
    threads = [within] if within else lineages.threads_with(set(names))
    fits = [fit for thread in threads if (fit := _fit(thread, lineages.of(thread), names, observed)).pairs]
    fits = [fit for fit in fits if within or fit.thread.startswith(root) or fit.is_window() or fit.is_telling()]
    if not fits:
        is_used = any(entry.thread == root for entry in snapshot.tail)
        return Continuation(within or (f"{root}-{snapshot.usage.last_seq}" if is_used else root))
    fit = max(fits, key=lambda fit: (len(fit.pairs), fit.thread.startswith(root), -len(fit.messages)))
    kept, known = _agreed(fit, observed)
    shared, left = fit.messages[:kept], fit.messages[kept:]
    lineage = [entry for message in shared for entry in message.entries]
    is_sure = bool(lineage) and lineage[-1].seq > observed
    anew = known if is_sure else next((at for index, at in fit.pairs if index >= kept), None)
    # A history that brings back what was withdrawn shows that two conversations share this thread.
    is_own = (fit.thread.startswith(root) or fit.is_telling()) and lineages.withdrawn.isdisjoint(names[known:-1])
    if not left or (is_own and _may_withdraw(fit.thread, shared, left, set(names[known:]))):
        return Continuation(fit.thread, known, anew, [entry for message in left for entry in message.entries], lineage)
    branch = f"{root}-{snapshot.usage.last_seq}" + (f"@{lineage[-1].seq}" if lineage else "")
    return Continuation(branch, known, anew, (), lineage)


class Lineages:
    """The entries of each of the proxy's threads, after those that it shares with the thread that it branched from."""

    def __init__(self, tail: Sequence[Entry]) -> None:
        self._own: dict[str, list[Entry]] = defaultdict(list)
        self._thread_of = {entry.seq: entry.thread for entry in tail}
        remaining = standing(tail)
        for entry in remaining:
            if entry.thread and entry.thread.startswith(PREFIX):
                self._own[entry.thread].append(entry)
        gone = self._thread_of.keys() - {entry.seq for entry in remaining}
        self.withdrawn = {name_in(entry.id) for entry in tail if entry.seq in gone and entry.id}

    def threads_with(self, names: set[str]) -> list[str]:
        return [thread for thread, own in self._own.items() if any(name_in(each.id or "") in names for each in own)]

    def of(self, thread: str) -> list[Entry]:
        entries = self._own.get(thread, [])
        end = len(self._thread_of) and max(self._thread_of) + 1
        while (seq := thread.partition("@")[2]).isdecimal() and int(seq) < end:
            end, thread = int(seq), self._thread_of.get(int(seq)) or ""
            entries = [entry for entry in self._own.get(thread, ()) if entry.seq <= end] + entries
        return entries


def _fit(thread: str, entries: list[Entry], names: Sequence[str], observed: int) -> _Fit:
    by_id: dict[str, _Message] = {}
    for entry in entries:
        if (id := message_id(entry)) in by_id:
            by_id[id].entries.append(entry)
        else:
            by_id[id] = _Message(name_in(id), [entry])
    messages = list(by_id.values())
    pairs = _plain_pairs(messages, names, observed)
    if pairs is None:
        blocks = SequenceMatcher(None, [each.name for each in messages], names, autojunk=False).get_matching_blocks()
        pairs = [(index + step, at + step) for index, at, size in blocks for step in range(size)]
    return _Fit(thread, messages, pairs)


def _plain_pairs(messages: list[_Message], names: Sequence[str], observed: int) -> list[tuple[int, int]] | None:
    """The usual case, in linear time: the history has the end of the thread, all in a row. Else None."""
    if not messages or messages[-1].name not in names:
        return None
    pairs, at = [], len(names) - 1 - names[::-1].index(messages[-1].name)
    for index in reversed(range(len(messages))):
        message = messages[index]
        if at >= 0 and message.name == names[at]:
            pairs.append((index, at))
            at -= 1
        elif at < 0 or message.entries[-1].seq <= observed:
            break
        elif not message.is_recall:
            return None
    return pairs[::-1]


def _agreed(fit: _Fit, observed: int) -> tuple[int, int]:
    """How many of the thread's messages, and of the history's, stand before the history says something else.

    What the history only leaves out is no departure: the memory is there to keep it.
    """
    kept = known = 0
    for index, at in fit.pairs:
        if at > known:
            # Up to the first entry that is not yet observed, the history has messages that the tail no longer has.
            before = fit.messages[max(kept - 1, 0) : index]
            if any(each.entries[-1].seq > observed and (kept or not each.is_recall) for each in before):
                break
        kept, known = index + 1, at + 1
    return kept, known


def _may_withdraw(thread: str, shared: list[_Message], left: list[_Message], said_again: set[str]) -> bool:
    """Calls may have had effects. A question after examples, or after a common opening, is no edit of the last."""
    lost = [message for message in left if message.name not in said_again and not message.is_recall]
    if any(message.tools or message.role == "tool" for message in lost):
        return False
    if any(message.entries[0].thread != thread for message in left):
        return False
    is_edit = any(message.name in said_again for message in left) or any(map(_was_answered, shared))
    return is_edit or all(message.role == "assistant" for message in lost)


def _was_answered(message: _Message) -> bool:
    """Whether the model wrote this message, through the proxy."""
    return any(entry.saw and entry.saw.prefix for entry in message.entries)
