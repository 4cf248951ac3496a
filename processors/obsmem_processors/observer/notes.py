"""Entries that are not observed as others are: notes, withdrawals, blanks, and what the memory itself returned."""

from obsmem_processors.recall import is_memory_tool
from obsmem_processors.rendering.conversation import WITHDRAWAL
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation


def observable(job: ObserverJob) -> ObserverJob:
    """The job without its notes, withdrawals, blanks and recalls.

    Each becomes an empty system message, which is skipped.
    """
    gone = set(withdrawn(job))
    own_calls = {call.id for entry in job.entries for call in entry.tool_calls or () if _is_own(call.name)}
    entries = []
    for entry in job.entries:
        is_own = entry.role == "tool" and (entry.call_id in own_calls or _is_own(entry.tool))
        if is_own or entry.seq in gone or entry.tool == WITHDRAWAL or entry.remember or entry.erased:
            entry = Entry(seq=entry.seq, time=entry.time, role="system", content="", tokens=0, raw_tokens=0)
        elif entry.tool_calls and own_calls:
            calls = tuple(call for call in entry.tool_calls if call.id not in own_calls)
            entry = entry.model_copy(update={"tool_calls": calls or None})
        entries.append(entry)
    return job.model_copy(update={"entries": tuple(entries)})


def withdrawn(job: ObserverJob) -> list[int]:
    named = (entry.call_id or "" for entry in job.entries if entry.tool == WITHDRAWAL)
    return [int(seq) for seq in named if seq.isascii() and seq.isdigit()]


def observe_notes(job: ObserverJob) -> list[Observation]:
    """A user's note is an order. Anyone else's is the agent's decision, whatever its words claim."""
    gone = set(withdrawn(job))
    return [
        Observation(
            text=" ".join(entry.content.split()),
            kind="instruction" if entry.role == "user" else "decision",
            actor="user" if entry.role == "user" else "assistant",
            priority="high" if entry.role == "user" else "medium",
            time=entry.time,
            valid_until=entry.remember.until,
            sources=(entry.seq,),
            source=entry.source,
            supersedes=(entry.remember.replaces,) if entry.remember.replaces else (),
            marks=("note",),
            rank=1.0 if entry.role == "user" else 0.95,
        )
        for entry in job.entries
        if entry.remember and entry.seq not in gone and entry.role != "system"
    ]


def _is_own(tool: str | None) -> bool:
    return tool == "remember" or is_memory_tool(tool)
