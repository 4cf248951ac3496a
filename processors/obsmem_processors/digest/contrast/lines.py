"""Contrast for records of free text: each kind once, the failures and what differs first."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, compress, count

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import causes, changes, kinds, numbers
from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, ORDINARY, Candidate, Said, fade, note
from obsmem_processors.digest.contrast.columns import Column, say, spelled
from obsmem_processors.digest.contrast.kinds import Kind
from obsmem_processors.digest.contrast.oddities import LEAST_PEERS, Oddity, oddities
from obsmem_processors.digest.contrast.templates import Template, message, time_extent
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import Severity, alarm_at, judge, sounds_bad
from obsmem_processors.digest.text import BREAK, excerpt, wording
from obsmem_processors.scanning import finder
from obsmem_schemas.findings import Reason

_FAILURE_RANKS = {Severity.TROUBLE: FAILURE + 0.01, Severity.ERROR: 0.78, Severity.FATAL: 0.8}
_BRIEF_CHARS, _FAILURE_CHARS, _FULL_CHARS = 240, 400, 800
_WHOLE_BUILD_LINES = 1_000
"""In a longer build, routine lines are only counted."""
_FEW = 8
_MOST_STUDIED = 200
_tells_of_change = finder(
    r"(?i)(?:^|[ \]:])(?:deploy(?:ed|ing)|roll(?:out|back|ed|ing)|upgrad|downgrad|migrat|restart|reload|reboot|shut"
    r"|scal(?:ed|ing)|chang|lowered|raised|reduced|increased|decreased|disabled|enabled|switch|rotat|promot|elect"
    r"|failover|drain|revok|turned|toggl|paus|recover|delet|remov|destroy|replac)"
)
_says_something = finder(r"\w.*[^:]$|\w.* |^\w$")  # And is no bare label, such as `stdout:`.
_is_slow = finder(
    r"(?:ed in|took|duration|latency|elapsed)[=: ]+"
    r"(?:(?:[5-9]|[1-9][0-9]+)(?:\.[0-9]+)? ?s(?:ec|$|[^a-z])|[0-9]{5,} ?ms)"
)
_DURATION = re.compile(r"(?<![\w.])(\d{1,12}(?:\.\d+)?) ?(ms|[nuµ]?s|min)\b")


def contrast(lines: Lines) -> list[Candidate]:
    return _Contrast(lines).candidates()


class _Contrast:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._texts = lines.texts
        self._build = lines.layout == "build"
        self._templates: dict[int, Template] = {}
        self._rhythms: dict[int, str] = {}
        self._kinds = [
            (kind, severity)
            for severity, indexes in self._by_severity().items()
            for kind in kinds.group(lines.texts, indexes, least_merged=self._least_merged(severity))
        ]
        self._uses = Counter(chain.from_iterable(kind.words for kind, _ in self._kinds))
        self._total = sum(len(kind.members) for kind, _ in self._kinds)
        rare = sum(len(kind.members) <= 2 for kind, _ in self._kinds)
        self._rare_is_odd = rare <= min(self._total / 5, 25)
        examples = [lines.texts[kind.members[0]] for kind, _ in self._kinds[:: len(self._kinds) // 12 + 1]]
        self._timed = lines.layout == "log" and 4 * sum(map(bool, map(time_extent, examples))) >= len(examples)

    def _by_severity(self) -> dict[Severity, list[int]]:
        """Every line is judged by itself, so a failure never hides among lines that look like it."""
        lines, texts = self._lines, self._texts
        judged: dict[int, Severity] = {}
        if lines.severity:
            suspects = compress(count(), map(sounds_bad, texts) if lines.severity is judge else texts)
            judged = {index: severity for index in suspects if (severity := lines.severity(texts[index]))}
        for index in judged.keys() & lines.quoted:
            if self._build or judged[index] < Severity.ERROR:
                del judged[index]
        found: dict[Severity, list[int]] = defaultdict(list)
        for index, severity in judged.items():
            found[severity].append(index)
        wanted = map(causes.is_landmark, texts) if self._build and len(texts) > _WHOLE_BUILD_LINES else texts
        found[Severity.NONE] = [index for index in compress(count(), wanted) if index not in judged]
        return found

    def _least_merged(self, severity: Severity) -> int:
        failing = severity >= Severity.TROUBLE
        return _FEW * 3 if self._build and failing else 2 if failing else 3

    def candidates(self) -> list[Candidate]:
        found: list[Candidate] = []
        odd: list[Candidate] = []
        largest = sorted((len(kind.members) for kind, _ in self._kinds), reverse=True)[:_MOST_STUDIED]
        for kind, severity in self._kinds:
            failing = severity >= Severity.TROUBLE
            reason: Reason = "failure" if failing else "rare" if len(kind.members) <= 2 else "usual"
            each = Candidate(
                self._rank(kind, severity), reason, kind.members, partial(self._say, kind.members, failing)
            )
            each.pattern = kind.words
            found += self._one_by_one(each) if self._build and failing else [each]
            if len(kind.members) >= max(LEAST_PEERS, largest[-1]) and (failing or not self._build):
                self._find_changes(each)
                odd += [*self._odd_lines(each)] or self._slowest_of(each)
        fade(odd, after=4, step=0.03, floor=ORDINARY - 0.1)
        fade([each for each in found if each.reason == "change"], after=4, step=0.04, floor=ORDINARY + 0.05)
        failures = [each for each in found if each.reason == "failure"]
        leaders = self._demote_similar(failures)
        odd += filter(None, map(self._last_of, [each for each in leaders if each.count > _FEW][:3]))
        if self._build or (failures and not self._timed and self._lines.layout == "log"):
            found = causes.explained(self._lines, found, leaders)
        return [*found, *odd, *self._slowest_leaf()]

    def _rank(self, kind: Kind, severity: Severity) -> float:
        members, example = kind.members, self._texts[kind.members[0]]
        rarity = 1 / (1 + math.log2(len(members)))
        own_words = sum(1 / self._uses[word] for word in kind.words)
        unusual = rarity * (0.3 + 0.7 * own_words / (len(kind.words) + 1))
        if self._build:
            return causes.rank_in_build(self._lines, members, severity, unusual)
        if self._timed and len(members) == 1 and example[0].isalpha() and not times.time_in(example):
            unusual = (unusual + rarity) / 2  # A line that breaks the log's format came from somewhere else.
        if severity >= Severity.TROUBLE:
            return _FAILURE_RANKS[severity] + 0.2 * unusual
        if not _says_something(example) or (self._lines.layout == "edits" and members[0] in self._lines.quoted):
            return 0.0
        is_banner = self._lines.layout == "log" and members[0] < _FEW
        if len(members) <= 2 and self._rare_is_odd and not is_banner:
            return NOTABLE + 0.05 + 0.05 * unusual + 0.08 * _tells_of_change(example)
        if len(members) < LEAST_PEERS and _is_slow(example):
            return NOTABLE + 0.02
        if len(members) >= max(2 * _FEW, self._total / 20):
            return ORDINARY + 0.12 + 0.13 * len(members) / self._total  # What most of the output is about.
        if self._lines.layout == "list":
            return 0.1 + 0.1 * unusual + (0.15 if severity else 0)
        if members[0] == 0 and not self._timed:
            return NOTABLE  # Often a title, a command or the names of columns.
        changed = rarity > 0.3 and _tells_of_change(example)
        return ORDINARY + 0.01 + 0.24 * unusual + (0.14 if changed else 0.08 if severity else 0)

    def _one_by_one(self, kind: Candidate) -> Iterator[Candidate]:
        """In a build each failure is a thing to mend, so a few of a kind stand by themselves."""
        same: dict[str, list[int]] = defaultdict(list)
        for index in kind.members:
            same[self._texts[index]].append(index)
        if len(same) > _FEW:
            yield kind
        for place, members in enumerate(list(same.values())[: _FEW if len(same) <= _FEW else 1]):
            rank = kind.rank - 0.001 * place
            yield Candidate(rank, "failure", members, partial(self._say, members, True), kind.pattern)

    def _demote_similar(self, failures: list[Candidate]) -> list[Candidate]:
        """Failures that differ only in names give way to other failures. Returns those that lead, worst first."""
        seen: Counter[str] = Counter()
        leaders = []
        for each in sorted(failures, key=lambda each: -each.rank):
            seen[words := wording(self._texts[each.members[0]])] += 1
            if seen[words] <= 2:
                leaders.append(each)
            elif seen[words] > _FEW:
                floor = ORDINARY - 0.1 if self._build else FAILURE
                each.rank = floor + (each.rank - floor) * _FEW / seen[words]
        return leaders

    def _last_of(self, failure: Candidate) -> Candidate | None:
        """Where a failure names too many things to list, the last is often the one that was given up on."""
        columns = self._template(failure.members).columns
        if not any(len(each.counts) > 3 * _FEW and "/" in each.values[-1] for each in columns):
            return None
        last = failure.members[-1:]
        return Candidate(NOTABLE - 0.02, "rare", last, partial(self._say, last, True), failure.pattern)

    def _template(self, members: Sequence[int]) -> Template:
        if id(members) not in self._templates:
            self._templates[id(members)] = Template(self._texts, members, timed=self._timed)
        return self._templates[id(members)]

    def _find_changes(self, kind: Candidate) -> None:
        template = self._template(kind.members)
        if self._lines.layout != "log" or self._lines.owners:
            return

        def when(place: int) -> str:
            line = self._lines.place(kind.members[place])
            time = f", {times.shown(template.stamps[place], after=template.stamps[0])}" if template.stamps else ""
            return f"L{(line.within or line).line}{time}"

        for column in template.columns:
            column.story = changes.story(column, when)
        is_main = kind.reason == "failure" or len(kind.members) >= self._total / 20
        if template.stamps and is_main:
            self._rhythms[id(kind.members)] = changes.rhythm(template.stamps, self._end)
        strength = max((0.69 if each.is_measure else 0.55 for each in template.columns if each.story), default=0)
        strength = max(strength, 0.6 if self._rhythms.get(id(kind.members)) else 0)
        if strength and kind.reason != "failure":
            kind.rank, kind.reason = max(kind.rank, strength), "change"
            kind.say = lambda full: self._say(kind.members, False, full or kind.rank >= NOTABLE)

    @cached_property
    def _end(self) -> str:
        return next((extent[0][0] for extent in map(time_extent, reversed(self._texts[-20:])) if extent), "")

    def _odd_lines(self, kind: Candidate) -> Iterator[Candidate]:
        found = [(oddity, column) for column in self._template(kind.members).columns for oddity in oddities(column)]
        taken: set[int] = set()
        for oddity, column in sorted(found, key=lambda pair: -pair[0].strength)[:_FEW]:
            members = list(compress(kind.members, map(set(oddity.values).__contains__, column.values)))
            is_listed = len(members) > 3 and len(column.counts) <= _FEW and sum(each is column for _, each in found) > 1
            if not (is_listed or taken.issuperset(members)):
                taken.update(members)
                rank = ORDINARY + 0.39 * oddity.strength * (0.3 if column.is_time else 1)
                for part in [[index] for index in members] if len(members) <= 3 else [members]:
                    yield Candidate(rank, "odd", part, partial(self._say_odd, part, column, oddity), kind.pattern)

    def _slowest_of(self, kind: Candidate) -> list[Candidate]:
        """If every call takes seconds, none is an outlier. The step before it, as often logged, tells what it did."""
        slow = (each for each in self._template(kind.members).columns if each.is_measure)
        if not all(_is_slow(self._texts[index]) for index in kind.members[:3]) or not (column := next(slow, None)):
            return []
        slowest = kind.members[column.values.index(max(column.sizes, key=column.sizes.__getitem__))]
        steps = {index for each, _ in self._kinds if len(each.members) == kind.count for index in each.members}
        run = [*[index for index in range(slowest - 3, slowest) if index in steps][-1:], slowest]
        said = causes.say(self._lines, run, True)
        said.text += note(f"the slowest of {kind.count:,}")
        return [Candidate(NOTABLE + 0.12, "odd", run, lambda full: said, kind.pattern, adjacent=True)]

    def _say_odd(self, members: Sequence[int], column: Column, oddity: Oddity, full: bool) -> Said:
        said = self._say(members, True, full, focus=oddity.values[0])
        if oddity.usual:
            odd = column.range_of(oddity.values) if oddity.values[0] in column.sizes else spelled(oddity.values[0], 40)
            said.text += note(f"usually {oddity.usual}, not {odd}")
        return said

    def _slowest_leaf(self) -> Iterator[Candidate]:
        """A parent's time includes its children's, so it is a leaf that tells where the time went."""
        timed = [
            (max(numbers.seconds_of(*each) for each in found), index)
            for index in self._lines.leaves
            if (found := _DURATION.findall(self._texts[index]))
        ]
        if 2 * len(timed) > len(self._lines.leaves):
            about = self._lines.leaves[leaf := max(timed)[1]]
            telling = [
                index for index in about if len(self._texts[index]) < 160 and not times.time_in(self._texts[index])
            ]
            members = [leaf, *list(filter(lambda index: _says_something(self._texts[index]), telling))[:5]]
            slowest = causes.say(self._lines, members, False)
            slowest.text += note(f"the slowest of {len(timed):,} leaves")
            yield Candidate(FAILURE - 0.005, "odd", members, lambda full: slowest, adjacent=True)

    def _say(self, members: Sequence[int], matters: bool, full: bool, focus: str = "") -> Said:
        """If it `matters`, the names that vary are listed: each may be a thing that broke."""
        chars = _FULL_CHARS if full else _FAILURE_CHARS if matters else _BRIEF_CHARS
        owner, others = self._owners(members)
        if len(members) == 1:
            line = self._texts[members[0]].strip()
            extent = time_extent(line) if self._timed else None
            text = message(line) if extent and not full else line
            at = text.find(focus) if focus else alarm_at(text) if len(text) > chars else 0
            return Said(
                excerpt(text, chars + 200 * (BREAK in text), at), owner, extent and times.period([extent[0][0]])
            )
        template = self._template(members)
        names = (matters and len(members) <= _FEW) or len(template.parts) == 1
        room = (400 if matters else 80) * (full or len(template.parts) == 1) // max(1, len(template.columns) // 2)
        text = say(template.parts, room, names=names and bool(room)).strip()
        period = times.period(template.stamps) if template.stamps and full else None
        notes = filter(None, [others, *([str(period), self._rhythms.get(id(members))] if period else [])])
        text = _closed(excerpt(text, 2 * chars, alarm_at(text) if len(text) > 2 * chars else 0))
        return Said(text + note("; ".join(notes)), owner, period)

    def _owners(self, members: Sequence[int]) -> tuple[str, str]:
        """The owner of them all, or else a note of their several owners."""
        if not self._lines.owners:
            return "", ""
        owners = list(map(self._lines.owners, members))
        shared = [part[0] for part in zip(*owners, strict=False) if len(set(part)) == 1]
        if owners[0][: len(shared)] == tuple(shared) and shared:
            return " › ".join(shared), ""
        outermost = Counter(owner[0] for owner in owners if owner)
        if outermost.total() < len(members):
            return "", ""
        *named, last = outermost if len(outermost) <= 3 else [next(iter(outermost)), f"{len(outermost) - 1:,} others"]
        return "", f"in {'; '.join(named)} and {last}"


def _closed(text: str) -> str:
    """A cut within angle brackets must not leave values outside them."""
    return f"{text}>" if text.endswith("…") and text.rfind("<") > text.rfind(">") else text
