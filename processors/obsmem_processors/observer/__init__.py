"""The extractive Observer: turns a job's entries into observations made of their own words, without a model.

Entries are sorted into messages, documents, alerts and machine output. Each sort is observed within its own share of
its tokens, and if the whole is still too large the lowest ranks go.
"""

from collections.abc import Set
from functools import partial

from obsmem_processors.observer.alerts import observe_alerts
from obsmem_processors.observer.budget import fit
from obsmem_processors.observer.calls import observe_call
from obsmem_processors.observer.outputs import observe_outputs
from obsmem_processors.observer.passages import Setting
from obsmem_processors.observer.prose import observe_prose
from obsmem_processors.observer.repeats import merge_repeats, stands_last
from obsmem_processors.observer.sorting import Sorted, sort_entries
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

__all__ = ["observe"]

_TOOL_SHRINK = 5
_CONVERSATION_SHRINK = 3
_PROSE_SHRINK = 5.4
"""Chat and documents shrink further than they must, so that a context is a fifth of them with its framing."""

_TINY_TOKENS = 200
"""A block may always take this much: shrinking so little saves nothing."""
_INSTRUCTION_TOKENS = 500
"""And this much if it takes that to keep an instruction whole."""


def observe(job: ObserverJob) -> list[Observation]:
    """Pure and deterministic. The block made of the result fits `job.max_tokens`."""
    entries = [entry for entry in job.entries if entry.role != "system"]
    parts = sort_entries(entries)
    tool_share = sum(entry.raw_tokens for entry in entries if entry.role == "tool") // _TOOL_SHRINK
    said_share = sum(entry.raw_tokens for entry in entries if entry.role != "tool") // _CONVERSATION_SHRINK
    limit = max(tool_share + said_share, _TINY_TOKENS)

    said = _observe_messages(parts, tool_share // 10, max(limit, _INSTRUCTION_TOKENS))
    read_share = max(int(sum(entry.raw_tokens for entry in parts.documents) / _PROSE_SHRINK), _TINY_TOKENS // 2)
    read = observe_prose(parts.documents, "work", read_share, limit)
    alerts = observe_alerts(parts.alerts, max(tool_share, _TINY_TOKENS))
    position = partial(_position, {entry.seq for entry in entries if entry.role == "tool"})
    calls = [observe_call(call, result) for call, result in parts.calls]
    done = merge_repeats(sorted(calls + observe_outputs(parts.outputs), key=position))

    if limit < _INSTRUCTION_TOKENS and any(observation.kind == "instruction" for observation in said):
        limit = _INSTRUCTION_TOKENS
    return fit(sorted(said + read + alerts + done, key=position), min(limit, job.max_tokens))


def _observe_messages(parts: Sorted, spare_tokens: int, lasting_tokens: int) -> list[Observation]:
    tokens = sum(entry.tokens for entry in parts.messages if entry.content)
    setting: Setting = "work" if parts.outputs or parts.calls or parts.alerts else "chat"
    # Next to tool output, what was said is the scarcer and takes some of its share.
    share = tokens / _CONVERSATION_SHRINK + spare_tokens if setting == "work" else tokens / _PROSE_SHRINK
    if setting == "chat" and tokens <= _TINY_TOKENS:
        setting = "tiny"
    return observe_prose(parts.messages, setting, max(int(share), _TINY_TOKENS), lasting_tokens)


def _position(results: Set[int], observation: Observation) -> int:
    """A call stands with its result."""
    if stands_last(observation):
        return observation.sources[-1]
    return next((seq for seq in observation.sources if seq in results), observation.sources[0])
