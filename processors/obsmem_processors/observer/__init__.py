"""The extractive Observer: turns a job's entries into observations made of their own words, without a model.

Entries are sorted into messages, documents, alerts and machine output. Each sort is observed within its own share of
its tokens, and if the whole is still too large the lowest ranks go.
"""

from collections.abc import Iterable, Sequence

from obsmem_processors.blocks import in_order
from obsmem_processors.documents.lines import finding_lines, head_line, tied_to
from obsmem_processors.observer.budget import LINE_TOKENS, fit_block
from obsmem_processors.observer.calls import observe_call
from obsmem_processors.observer.notes import observable, observe_notes
from obsmem_processors.observer.outputs import Outputs, observe_outputs
from obsmem_processors.observer.passages import Setting
from obsmem_processors.observer.prose import observe_prose
from obsmem_processors.observer.sorting import Sorted, sort_entries
from obsmem_processors.subjects.alerts import follow_alerts, truncation_lines
from obsmem_processors.subjects.merging import merge_repeats
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import State, Subjects

__all__ = ["Survey", "observe"]

_TOOL_SHRINK = 5
_CONVERSATION_SHRINK = 3
_PROSE_SHRINK = 5.4
"""Chat and documents shrink further than they must, so that a context is a fifth of them with its framing."""

_TINY_TOKENS = 200
"""A block may always take this much: shrinking so little saves nothing."""
_INSTRUCTION_TOKENS = 500
"""And this much if it takes that to keep an instruction whole."""
_FEW_OUTPUTS_TOKENS = 1_200
"""And this much for alerts and outputs, so that a few small ones stay whole."""


def observe(job: ObserverJob) -> list[Observation]:
    """Pure and deterministic. The block made of the result fits `job.max_tokens`."""
    return Survey(job).extracted()


class Survey:
    """What is read from a job without a model, even if a model writes the block: alerts, looks, notes and files."""

    def __init__(self, job: ObserverJob) -> None:
        self._job = job
        self._entries = [entry for entry in observable(job).entries if entry.role != "system"]
        self.parts: Sorted = sort_entries(self._entries)
        self.outputs: Outputs = observe_outputs(self.parts.outputs)
        self._alerts = follow_alerts(Subjects(), self.parts.alerts)[1] + truncation_lines(self._entries)
        self._notes = observe_notes(job)
        self._files = {entry.seq: entry for entry in self.parts.files}
        self._replaced = {entry.document.replaces for entry in self.parts.files if entry.document}
        self._headlines = [head_line(entry, is_replaced=entry.seq in self._replaced) for entry in self.parts.files]

    def extracted(self) -> list[Observation]:
        parts = self.parts
        outputs = (entry for entry in self._entries if entry.role == "tool" and not entry.document)
        tool_share = sum(entry.raw_tokens for entry in outputs) // _TOOL_SHRINK
        said_share = sum(entry.raw_tokens for entry in self._entries if entry.role != "tool") // _CONVERSATION_SHRINK
        limit = max(tool_share + said_share, _TINY_TOKENS)

        said = _observe_messages(parts, tool_share // 10, max(limit, _INSTRUCTION_TOKENS))
        read_share = max(int(sum(entry.raw_tokens for entry in parts.documents) / _PROSE_SHRINK), _TINY_TOKENS // 2)
        read = observe_prose(parts.documents, "work", read_share, limit)
        calls = merge_repeats([observe_call(call, result) for call, result in parts.calls])

        if any(observation.kind == "instruction" for observation in said):
            limit = max(limit, _INSTRUCTION_TOKENS)
        if (parts.outputs or self._alerts) and limit < _FEW_OUTPUTS_TOKENS + said_share:
            limit = _FEW_OUTPUTS_TOKENS + said_share
        found = [line for entry in parts.files for line in finding_lines(entry)]
        limit += sum(count_tokens(each.text) + 5 * LINE_TOKENS for each in (*self._notes, *self._headlines, *found))
        return self._finished([*said, *read, *found, *calls, *self.outputs.lines], limit)

    def beside(self, written: Sequence[Observation]) -> list[Observation]:
        """Ties a model's lines to their looks, and adds the lines on alerts, notes and files, which no model writes."""
        alerts = {alert.entry for alert in self.parts.alerts} | {seq for line in self._alerts for seq in line.sources}
        own = (line for line in written if not alerts.issuperset(line.sources))
        return self._finished(map(self._tied, own), self._job.max_tokens)

    def _tied(self, line: Observation) -> Observation:
        if len(line.sources) == 1 and (file := self._files.get(line.sources[0])):
            return tied_to(file, line)
        looks = self.outputs.looks
        cited = [seq for seq in line.sources if seq in looks]
        if line.state or line.actor != "tool" or len({looks[seq] for seq in cited}) != 1:
            return line
        state = State(open=line.kind == "error", entry=cited[-1], pattern=f"{cited[-1]}:{line.text[:40]}")
        return line.model_copy(update={"subject": looks[cited[-1]], "state": state})

    def _finished(self, lines: Iterable[Observation], limit: int) -> list[Observation]:
        # A version that this same job replaces keeps only its headline: what it says is out of date already.
        current = (line for line in lines if not self._replaced.issuperset(line.sources))
        every = [*self._headlines, *current, *self._alerts, *self._notes]
        if threads := {entry.seq: entry.thread for entry in self._job.entries if entry.thread}:
            every = [each.model_copy(update={"thread": threads.get(each.sources[-1])}) for each in every]
        return fit_block(in_order(every), min(limit, self._job.max_tokens))


def _observe_messages(parts: Sorted, spare_tokens: int, lasting_tokens: int) -> list[Observation]:
    tokens = sum(entry.tokens for entry in parts.messages if entry.content)
    setting: Setting = "work" if parts.outputs or parts.calls or parts.alerts else "chat"
    # Next to tool output, what was said is the scarcer and takes some of its share.
    share = tokens / _CONVERSATION_SHRINK + spare_tokens if setting == "work" else tokens / _PROSE_SHRINK
    if setting == "chat" and tokens <= _TINY_TOKENS:
        setting = "tiny"
    return observe_prose(parts.messages, setting, max(int(share), _TINY_TOKENS), lasting_tokens)
