"""Logs, build output and any other text: each kind of line once, the errors and the rare lines first."""

import math
import re
from collections import Counter
from functools import cache, lru_cache, partial
from itertools import chain

from obsmem_processors.digest import failures
from obsmem_processors.digest.headers import Headers, span
from obsmem_processors.digest.kinds import Kind, group
from obsmem_processors.digest.lines import Lines, line_count
from obsmem_processors.digest.pieces import ERROR, NOTABLE, ORDINARY, Extract, Piece, excerpt
from obsmem_processors.digest.severity import Severity, assess
from obsmem_processors.digest.slots import Slots

_ERROR_RANKS = {Severity.TROUBLE: ERROR + 0.01, Severity.ERROR: 0.78, Severity.FATAL: 0.8}
_ERROR_CHARS = 400
_LINE_CHARS = 220
_DETAIL_CHARS = 700
_FEW_LINES = 8
_MAX_OUTLIERS = 3
_MAX_VAGUE = 15
_ROUTINE_LINES = 20
_HEADER_EXAMPLES = 24
_LONG_ID = re.compile(r"(?<=[0-9a-f]{8})(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,})")
_PARTICULARS = re.compile(r"\"[^\"]*\"|'[^']*'|`[^`]*`|(?<!\S)\S*?(?:[\d/_]|\.\w)\S*")
_CHANGE = re.compile(
    rb"(?i)(?:deploy|roll(?:out|back|ed|ing)|upgrad|downgrad|migrat|restart|reload|reboot|shut|scal(?:ed|ing)|chang"
    rb"|lowered|raised|reduced|increased|decreased|disabled|enabled|switch|rotat|promot|elect"
    rb"|failover|drain|revok|turned|toggl|paus)"
)
# Apart, a name could be shown beside another's value. The blank line that is left keeps the line numbers.
_NAME_THEN_VALUE = re.compile(r"(- name: [^\n]{1,200})\n +(value: [^\n]*)")
_SLOW = re.compile(
    r"(?:ed in|took|duration|latency|elapsed)[=: ]+(?:(?:[5-9]|[1-9]\d+)(?:\.\d+)? ?s(?:ec|\b)|\d{5,} ?ms)"
)
_DURATION = re.compile(r"(?i)time|took|latency|duration|elapsed|\bin\b|\d(?:ms|s)\b|_ms")


def extract(text: str) -> Extract:
    if text.isspace():
        return Extract(f"blank: {len(text):,} characters of white space", [])
    log = _Log(_NAME_THEN_VALUE.sub(r"\1 \2\n", text) if "- name: " in text else text)
    title = f"{'build log' if log.build else 'log'}, {line_count(text):,} lines of {len(log.kinds):,} kinds"
    if log.ungrouped:
        title += f" and {log.ungrouped:,} lines of further kinds"
    return Extract(title + "; L: first line, ×: times", log.pieces())


@lru_cache(maxsize=8_192)
def _tells_of_change(word: bytes) -> bool:
    return b"/" not in word and bool(_CHANGE.match(word))


class _Log:
    def __init__(self, text: str) -> None:
        self.build = failures.is_build(text)
        self._scripts = failures.scripts(text) if self.build else set()
        self._lines = lines = Lines(text)
        self.kinds, self.ungrouped = group(lines)
        spread = self.kinds[:: len(self.kinds) // _HEADER_EXAMPLES + 1]
        self._headers = headers = Headers([lines[kind.members[0]] for kind in spread])
        self._message = cache(lambda index: headers.message(lines[index]))
        self._word_uses = Counter(chain.from_iterable(kind.template for kind in self.kinds))
        self._pieces: dict[int, Piece] = {}

    def pieces(self) -> list[Piece]:
        for kind in self.kinds:
            self._add_kind(kind)
        self._add_surroundings(self._demote_similar_errors())
        return [self._pieces[index] for index in sorted(self._pieces)]

    def _add_kind(self, kind: Kind) -> None:
        members = kind.members
        first = members[0] if kind.template else next((i for i in members[:1000] if self._message(i)), members[0])
        message = self._message(first)
        if not message or (self.build and failures.is_markup(message)):
            return
        quoted = self._lines.number(first) in self._scripts or (self.build and message.startswith(("+ ", "$ ")))
        quoted = quoted and not message.startswith(("ERROR", "FATAL"))
        severity, focus = (Severity.NONE, 0) if quoted else assess(message)
        error = severity >= Severity.TROUBLE
        rank = 0.0 if quoted and not failures.STEP.match(message) else self._rank(kind, message, severity)
        if error and len(members) <= _FEW_LINES:
            self._add_each(kind, rank, focus)
            return
        slots = Slots(self._lines, members, self._headers) if len(members) >= _FEW_LINES and not self.build else None
        if slots and slots.outliers:
            self._add_outliers(slots, rank if error else 0)
            first = next(index for index in members if index not in self._pieces)
            message = self._message(first)
        if len(members) > 1 and not error:
            message = _LONG_ID.sub("…", message)
        text = excerpt(message, _ERROR_CHARS if error else _LINE_CHARS, focus)
        detail = partial(self._detail, kind, first, slots, error, focus)
        self._pieces[first] = Piece(text, rank, self._lines.number(first), len(members), error, detail=detail)
        if self.build and error and failures.is_verdict(message):
            self._add_line(members[-1], rank, error=True)

    def _rank(self, kind: Kind, message: str, severity: Severity) -> float:
        rarity = 1 / (1 + math.log2(len(kind.members)))
        uses = list(map(self._word_uses.__getitem__, kind.template))
        shared = sum(1 - 1 / count for count in uses)
        unusual = rarity * (0.3 + 0.7 * (len(uses) - shared) / (len(uses) + 1))
        if not self.build:
            if self._headers.timed and len(message) == len(self._lines[kind.members[0]]) and message[0].isalpha():
                unusual = (unusual + rarity) / 2  # A line that breaks the log's format came from somewhere else.
            if severity >= Severity.TROUBLE:
                return _ERROR_RANKS[severity] + 0.2 * unusual
            if kind.members[0] == 0 and not self._headers.timed:
                return NOTABLE  # Often a title, a command or the names of columns.
            if _SLOW.search(message):
                return NOTABLE + 0.02  # If every call takes seconds, none is an outlier.
            if len(kind.members) >= max(50, len(self._lines) / 20):
                return ORDINARY + 0.1  # What most of the log is about.
            changed = rarity > 0.3 and any(map(_tells_of_change, kind.template))
            return ORDINARY + 0.01 + 0.24 * unusual + (0.14 if changed else 0.08 if severity else 0)
        lateness = kind.members[-1] / len(self._lines)
        verdict = failures.is_verdict(message)
        if severity >= Severity.ERROR:
            return _ERROR_RANKS[severity] + (0.07 if verdict else 0) + 0.07 * unusual + 0.05 * lateness
        if severity == Severity.TROUBLE:
            return ERROR + 0.05 * unusual + 0.02 * lateness
        if verdict or "job name: " in message:
            return NOTABLE + 0.15 * lateness
        if failures.DIAGNOSTIC.match(message):
            return ORDINARY + 0.2 * lateness
        if uses.count(1) > 2 and any(map(_tells_of_change, kind.template)):
            return 0.2 + 0.09 * unusual
        return 0.1 * unusual + 0.04 * lateness + (0.14 if failures.STEP.match(message) else 0.08 if severity else 0)

    def _add_each(self, kind: Kind, rank: float, focus: int) -> None:
        """A rare error is shown for each of its values: every one may be a different thing that broke."""
        firsts: dict[str, int] = {}
        for index in kind.members:
            first = firsts.setdefault(self._message(index), index)
            if first == index:
                self._add_line(index, rank - 0.001 * (len(firsts) - 1), error=True, focus=focus)
            else:
                self._pieces[first].count += 1

    def _add_line(self, index: int, rank: float, *, error: bool = False, focus: int = 0, note: str = "") -> None:
        message = self._message(index)
        text = excerpt(message, _ERROR_CHARS if error or note else _LINE_CHARS, focus) + note
        line = message if self.build else self._lines[index]
        piece = Piece(text, rank, self._lines.number(index), error=error)
        piece.detail = lambda: excerpt(line, _DETAIL_CHARS, focus) + note
        self._pieces[index] = piece

    def _add_outliers(self, slots: Slots, error_rank: float) -> None:
        for index, label, outlier in sorted(slots.outliers, key=lambda item: not item[2].extreme)[:_MAX_OUTLIERS]:
            slow = outlier.extreme and _DURATION.search(f"{label} {outlier.usual}")
            rank = ERROR - 0.01 if slow else NOTABLE + 0.05 if outlier.extreme or error_rank else NOTABLE - 0.1
            note = f"  [{label or 'the value'} is usually {outlier.usual}]"
            if index not in self._pieces:
                self._add_line(index, rank, focus=self._message(index).rfind(label), note=note)

    def _detail(self, kind: Kind, first: int, slots: Slots | None, error: bool, focus: int) -> str:
        lines, members = self._lines, kind.members
        line = lines[first] if not self.build and (error or len(members) == 1) else self._message(first)
        if len(members) == 1:
            return excerpt(line, _DETAIL_CHARS, focus)
        times = "" if self.build else span(lines[members[0]], lines[members[-1]])
        notes = (slots or Slots(lines, members, self._headers)).notes(error=error)
        line = excerpt(line if error else _LONG_ID.sub("…", line), _DETAIL_CHARS, focus)
        return f"{line}  [{'; '.join([times or f'last L{lines.number(members[-1])}', *notes])}]"

    def _demote_similar_errors(self) -> list[int]:
        """Errors that differ only in names give way to other errors. Returns those that lead, worst first."""
        errors = sorted((item for item in self._pieces.items() if item[1].error), key=lambda item: -item[1].rank)
        vague = [piece for _, piece in errors if piece.rank < _ERROR_RANKS[Severity.ERROR]]
        seen: Counter[str] = Counter()
        leaders = []
        for index, piece in errors:
            wording = " ".join(_PARTICULARS.sub("", piece.text).split())
            seen[wording] += 1
            if seen[wording] <= 2:
                leaders.append(index)
            elif seen[wording] > _FEW_LINES:
                floor = NOTABLE if self.build else ERROR
                piece.rank = floor + (piece.rank - floor) * 4 / seen[wording]
        marked = [index for index in leaders if self._pieces[index].rank >= _ERROR_RANKS[Severity.ERROR]]
        if not (self.build and marked):
            return leaders
        # Beside real errors, a crowd of lines that only sound like them are the names of tests, or their chatter.
        for piece in vague[_MAX_VAGUE:]:
            piece.rank, piece.error = piece.rank / 4, False
        return marked

    def _add_surroundings(self, anchors: list[int]) -> None:
        ranks: dict[int, float] = {}
        for index, rank in failures.surroundings(self._lines, self._message, anchors or self._ending(), self.build):
            ranks[index] = max(rank, ranks.get(index, 0))
        common = (kind for kind in self.kinds if self.build and len(kind.members) >= _ROUTINE_LINES)
        routine = {index for kind in common for index in filter(ranks.__contains__, kind.members)}
        routine -= {anchor + step for anchor in anchors for step in (-2, -1, 1, 2, 3)}
        # A trace that is printed many times is shown once.
        shown = {self._message(index): piece for index, piece in self._pieces.items() if piece.rank >= NOTABLE}
        for index, rank in sorted(ranks.items()):
            message = self._message(index)
            if index in routine and not failures.is_telling(message):
                continue
            if message not in shown:
                if index not in self._pieces:
                    self._add_line(index, rank)
                shown[message] = self._pieces[index]
            shown[message].rank = max(rank, shown[message].rank)

    def _ending(self) -> list[int]:
        return [len(self._lines)] if self.build else []
