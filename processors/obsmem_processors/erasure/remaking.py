"""Writes lines anew from their sources that were not erased.

The extractive Observer does it, so no model is awaited.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from obsmem_processors.blocks import in_order, statement, with_ids
from obsmem_processors.erasure.blanks import draws_on, holds, origins
from obsmem_processors.erasure.history import SessionPast
from obsmem_processors.erasure.quoting import telling, words_in
from obsmem_processors.erasure.states import States
from obsmem_processors.observer import observe
from obsmem_processors.observer.budget import fit_block
from obsmem_processors.subjects.appending import without_outdated
from obsmem_processors.subjects.merging import covers, merge_repeats
from obsmem_processors.tokens import AMPLE_TOKENS
from obsmem_schemas.erasure import Ranges, Remade
from obsmem_schemas.observations import Observation

_CACHED_RUNS = 64
_ALIKE = 0.5
_SAID_ALREADY = 0.8


class Remaker:
    def __init__(self, history: SessionPast, erased: Ranges, states: States, kept: Sequence[Observation]) -> None:
        self._history, self._erased, self._states, self._kept = history, erased, states, kept
        self._timed = [line for line in without_outdated(list(kept)) if line.state and line.state.until is not None]
        self._observed = lru_cache(_CACHED_RUNS)(self._observe)

    def remade(self, gone: Sequence[Observation]) -> tuple[Remade, ...]:
        lines: dict[object, Observation] = {}
        stands_for: dict[object, list[Observation]] = defaultdict(list)
        for old in gone:
            for line in self._heirs(old):
                key = line.text, line.arguments, line.sources
                lines[key] = line
                stands_for[key].append(old)
        inheriting = [_inheriting(line, stands_for[key]) for key, line in lines.items()]
        named = with_ids(f"e{self._history.job.generation + 1}", inheriting)
        fitting = {line.id for line in fit_block(in_order(named), AMPLE_TOKENS)}
        return tuple(
            Remade(line=line, stands_for=tuple(old.id for old in stands_for[key]))
            for key, line in zip(lines, named, strict=True)
            if line.id in fitting
        )

    def _heirs(self, old: Observation) -> list[Observation]:
        if old.kind == "alert" and old.subject and old.state:
            return list(filter(None, [self._states.alert_line(old.subject)]))
        heirs = self._made_from(origins(old), old)
        if all(line.actor != old.actor for line in heirs) and (repeat := next(self._unsaid_repeats(old), None)):
            heirs += self._made_from(((repeat, repeat),), old)
        return heirs

    def _made_from(self, sources: Ranges, old: Observation) -> list[Observation]:
        runs = dict.fromkeys(run for first, last in sources for run in self._history.runs_within(first, last))
        # With their whole runs the Observer chooses much as it did before. Alone, they have room for more.
        for only in (None, sources):
            lines = [line for run in runs for line in self._observed(run, only) if draws_on(line, sources)]
            if alike := self._alike(old, lines):
                return [line for line in merge_repeats(alike) if not self._is_said(line)]
        return []

    def _unsaid_repeats(self, old: Observation) -> Iterator[int]:
        """Later entries that may say what this line did. They were no news then, so they have no line of their own."""
        if old.subject:
            yield from (each.entry for each in self._states.table.looks if each.subject == old.subject)
        elif old.kind in ("instruction", "decision") and old.sources:
            later = self._history.observed(max(old.sources) + 1, self._history.job.observed_through)
            yield from (each.seq for each in later if each.role == old.actor and old.text in each.content)

    def _observe(self, run: range, only: Ranges | None) -> list[Observation]:
        entries = [each for each in self._history.run(run) if not holds(self._erased, each.seq)]
        entries = [each for each in entries if only is None or holds(only, each.seq)]
        lines = observe(self._history.as_job(entries)) if entries else []
        return [line for line in lines if not (line.kind == "alert" and line.state)]

    def _alike(self, old: Observation, lines: list[Observation]) -> list[Observation]:
        if old.state and (same := [each for each in lines if _kind_of(each) == _kind_of(old)]):
            return same
        struck, said = set(self._history.job.struck), _words(old)
        shares = [
            (len(words & said) / min(len(words), len(said)), line)
            for line in lines
            if (words := _words(line)) & said and (min(line.sources), max(line.sources)) not in struck
        ]
        least = min(max((share for share, _ in shares), default=0), _ALIKE)
        return [line for share, line in shares if share >= least]

    def _is_said(self, line: Observation) -> bool:
        if line.state and any(covers(each, line) for each in self._timed if _kind_of(each) == _kind_of(line)):
            return True  # Another reading counted the same records.
        ranges, words = origins(line), _words(line)
        beside = [each for each in self._kept if draws_on(each, ranges) and each.actor == line.actor]
        if line.state:
            beside = [each for each in beside if not each.state or _kind_of(each) == _kind_of(line)]
        held = set[str]().union(*map(_words, beside))
        return bool(beside) and len(words & held) >= _SAID_ALREADY * len(words)


def _inheriting(line: Observation, replaced: Sequence[Observation]) -> Observation:
    own = {old.id for old in replaced}
    outdated = (name for old in replaced if old.actor == line.actor for name in old.supersedes if name not in own)
    return line.model_copy(update={"supersedes": tuple(dict.fromkeys([*line.supersedes, *outdated]))})


def _kind_of(line: Observation) -> tuple[str | None, str | None]:
    return line.subject, line.state.pattern if line.state else None


def _words(line: Observation) -> set[str]:
    words = words_in(statement(line))
    return telling(words) or words
