"""Contrast for records of free text: each kind once, the failures and what differs first."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, compress, count, islice

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import causes, kinds, standouts
from obsmem_processors.digest.contrast.alike import FEW, Alike
from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, ORDINARY, Candidate, fade
from obsmem_processors.digest.contrast.kinds import LineKind
from obsmem_processors.digest.contrast.oddities import LEAST_PEERS
from obsmem_processors.digest.contrast.templates import time_extent
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import Severity, has_warning_level, judge, sounds_bad
from obsmem_processors.digest.text import wording
from obsmem_processors.scanning import finder
from obsmem_schemas.findings import Reason

_FAILURE_RANKS = {Severity.TROUBLE: FAILURE + 0.01, Severity.ERROR: 0.78, Severity.FATAL: 0.8}
_WHOLE_BUILD_LINES = 1_000
"""In a longer build, routine lines are only counted."""
_MOST_STUDIED = 200
"""Of the largest kinds, whose values are searched for changes and odd lines."""
_tells_of_change = finder(
    r"(?i)(?:^|[ \]:])(?:deploy(?:ed|ing)|roll(?:out|back|ed|ing)|upgrad|downgrad|migrat|restart|reload|reboot|shut"
    r"|scal(?:ed|ing)|chang|lowered|raised|reduced|increased|decreased|disabled|enabled|switch|rotat|promot|elect"
    r"|failover|drain|revok|turned|toggl|paus|recover|delet|remov|destroy|replac)"
)
_says_something = finder(r"\w.*[^:]$|\w.* |^\w$")  # And is no bare label, such as `stdout:`.
_is_encoded = finder(
    r"^(?:[0-9A-Za-z+/]{64}|[0-9A-Za-z+/]{16,}==?|(?:[0-9a-f]{2}:){3,}[0-9a-f]{0,2}|-----(?:BEGIN|END) [A-Z ]+-----)$"
)
_is_outcome = finder(r"^[< ]*HTTP/[0-9.]+ [0-9]{3}|[Rr]eady (?:to accept|for) connections")


def contrast(lines: Lines) -> list[Candidate]:
    return _Contrast(lines).candidates()


class _Contrast:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._texts = lines.texts
        self._build = lines.layout == "build"
        self._kinds = [
            (kind, severity)
            for severity, indexes in self._by_severity().items()
            for kind in kinds.group(lines.texts, indexes, least_merged=self._least_merged(severity))
        ]
        self._uses = Counter(chain.from_iterable(kind.words for kind, _ in self._kinds))
        self._total = sum(len(kind.members) for kind, _ in self._kinds)
        self._rare_is_odd = sum(len(kind.members) <= 2 for kind, _ in self._kinds) <= min(self._total / 5, 25)
        examples = [lines.texts[kind.members[0]] for kind, _ in self._kinds[:: len(self._kinds) // 12 + 1]]
        enough = math.ceil(len(examples) / 4)
        timed = islice(filter(time_extent, examples), enough)
        self._timed = lines.layout == "log" and len(list(timed)) == enough

    def _by_severity(self) -> dict[Severity, list[int]]:
        """Every line is judged by itself, so a failure never hides among lines that look like it."""
        lines, texts = self._lines, self._texts
        judged: dict[int, Severity] = {}
        if lines.severity:
            suspects = compress(count(), map(sounds_bad, texts) if lines.severity is judge else texts)
            judged = {index: severity for index in suspects if (severity := lines.severity(texts[index]))}
        found: dict[Severity, list[int]] = defaultdict(list)
        for index, severity in list(judged.items()):
            if index in lines.quoted and (self._build or severity < Severity.ERROR):
                del judged[index]
            else:
                found[severity].append(index)
        wanted = map(causes.is_landmark, texts) if self._build and len(texts) > _WHOLE_BUILD_LINES else texts
        found[Severity.NONE] = [index for index in compress(count(), wanted) if index not in judged]
        return found

    def _least_merged(self, severity: Severity) -> int:
        """How many lines that differ in a word it takes to merge them. In a build, each error is a thing of its own."""
        return 3 if severity < Severity.TROUBLE else 3 * FEW if self._build else 2

    def candidates(self) -> list[Candidate]:
        made = dict(self._candidate(kind, severity) for kind, severity in self._kinds)
        odd = list(self._study(made))
        fade(odd, after=4, step=0.03, floor=ORDINARY - 0.1)
        fade([each for each in made if each.reason == "change"], after=4, step=0.04, floor=ORDINARY + 0.05)
        found = [part for each, alike in made.items() for part in self._one_by_one(each, alike)]
        leaders = self._demote_similar([each for each in found if each.reason == "failure"])
        for each in [each for each in leaders if each.count > FEW and each in made][:3]:
            odd += standouts.last_failure(made[each], each.pattern)
        if self._build or (leaders and not self._timed and self._lines.layout == "log"):
            found = causes.explained(self._lines, found, leaders)
        return [*found, *odd, *standouts.slowest_leaf(self._lines)]

    def _candidate(self, kind: LineKind, severity: Severity) -> tuple[Candidate, Alike]:
        failing = severity >= Severity.TROUBLE
        alike = Alike(self._lines, kind.members, timed=self._timed, matters=failing)
        reason: Reason = "failure" if failing else "rare" if len(kind.members) <= 2 else "usual"
        candidate = Candidate(self._rank(kind, severity), reason, kind.members, alike.say, kind.words)
        candidate.is_warning = severity == Severity.TROUBLE and has_warning_level(self._texts[kind.members[0]])
        return candidate, alike

    def _rank(self, kind: LineKind, severity: Severity) -> float:
        members, example, layout = kind.members, self._texts[kind.members[0]], self._lines.layout
        rarity = 1 / (1 + math.log2(len(members)))
        own_words = sum([1 / self._uses[word] for word in kind.words])
        unusual = rarity * (0.3 + 0.7 * own_words / (len(kind.words) + 1))
        if self._build:
            return causes.rank_in_build(self._lines, members, severity, unusual)
        if self._timed and len(members) == 1 and example[0].isalpha() and not times.time_in(example):
            unusual = (unusual + rarity) / 2  # A line that breaks the log's format came from somewhere else.
        if severity >= Severity.TROUBLE:
            return _FAILURE_RANKS[severity] + 0.2 * unusual
        if (
            not _says_something(example)
            or _is_encoded(example)
            or (layout == "edits" and members[0] in self._lines.quoted)
        ):
            return 0.0
        if len(members) <= 2 and _is_outcome(example):
            return NOTABLE + 0.18
        is_banner = layout == "log" and members[0] < FEW
        if len(members) <= 2 and self._rare_is_odd and not is_banner:
            return NOTABLE + 0.05 + 0.05 * unusual + 0.08 * _tells_of_change(example)
        if len(members) < LEAST_PEERS and standouts.is_slow(example):
            return NOTABLE + 0.02
        if len(members) >= max(2 * FEW, self._total / 20):
            return ORDINARY + 0.12 + 0.13 * len(members) / self._total  # What most of the output is about.
        if layout == "list":
            return 0.1 + 0.1 * unusual + (0.15 if severity else 0)
        if members[0] == 0 and not self._timed:
            return NOTABLE  # Often a title, a command or the names of columns.
        changed = rarity > 0.3 and _tells_of_change(example)
        return ORDINARY + 0.01 + 0.24 * unusual + (0.14 if changed else 0.08 if severity else 0)

    def _study(self, made: dict[Candidate, Alike]) -> Iterator[Candidate]:
        """Raises the kinds whose values changed in time, and yields their lines that stand out."""
        large = [each for each in made if each.count >= LEAST_PEERS and (each.reason == "failure" or not self._build)]
        studied = {each: made[each] for each in sorted(large, key=lambda each: -each.count)[:_MOST_STUDIED]}
        for each, alike in studied.items():
            if self._lines.layout == "log":
                alike.find_changes(with_rhythm=each.reason == "failure" or each.count >= self._total / 20)
            ranks = [0.69 if column.is_measure else 0.55 for column in alike.template.columns if column.story]
            if (ranks := ranks + [0.6] * bool(alike.rhythm)) and each.reason != "failure":
                each.rank, each.reason = max(each.rank, *ranks), "change"
            odd = list(standouts.odd_lines(alike, each.pattern))
            yield from odd or standouts.slowest(alike, each.pattern, list(studied.values()))

    def _one_by_one(self, kind: Candidate, alike: Alike) -> Iterator[Candidate]:
        """In a build each failure is a thing to mend, so a few of a kind stand by themselves."""
        if not (self._build and kind.reason == "failure"):
            yield kind
            return
        same: dict[str, list[int]] = defaultdict(list)
        for index in kind.members:
            same[self._texts[index]].append(index)
        if len(same) > FEW:
            yield kind
        for place, members in enumerate(list(same.values())[: FEW if len(same) <= FEW else 1]):
            yield Candidate(kind.rank - 0.001 * place, "failure", members, alike.some(members).say, kind.pattern)

    def _demote_similar(self, failures: list[Candidate]) -> list[Candidate]:
        """Failures that differ only in names give way to other failures. Returns those that lead, worst first."""
        if len(failures) <= 2:
            return sorted(failures, key=lambda each: -each.rank)
        seen: Counter[str] = Counter()
        leaders = []
        for each in sorted(failures, key=lambda each: -each.rank):
            seen[words := wording(self._texts[each.members[0]])] += 1
            if seen[words] <= 2:
                leaders.append(each)
            elif seen[words] > FEW:
                floor = ORDINARY - 0.1 if self._build else FAILURE
                each.rank = floor + (each.rank - floor) * FEW / seen[words]
        return leaders
