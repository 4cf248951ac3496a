"""The lines that explain a failure: what a tool prints just before and after it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, ORDINARY, Candidate, CandidateText
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import Severity, has_passed
from obsmem_processors.digest.text import BREAK, excerpt
from obsmem_processors.digest.traces import is_library_frame
from obsmem_processors.scanning import finder

_VERDICT = (
    r"(?:^|[ (=])[0-9]+ (?:[a-z]+ )?(?:passed|failed|failing|passing|failures?|errors?|problems?|offenses?)(?:$|[^a-z])"
    r"|Tests run:|BUILD (?:FAIL|SUCCE)|^[#ℹ] (?:fail|pass) [0-9]|[Ee]xit(?:ed)? (?:with )?(?:code|status)"
    r"|exited with [1-9]|##\[error\]|: \*\*\* |Finished: |Job (?:failed|succeeded)|^Successfully |^Ran [0-9]+ tests"
    r"|^OK(?: \(.*\))?$"
)
_TITLE = r"^(?i:[a-z ]{0,12}(?:job|workflow|stage|pipeline)(?: name)?): [^ ]"
_DIAGNOSTIC = r"^ *(?:\[[A-Za-z]+\] )?[A-Za-z0-9_./][A-Za-z0-9_./-]*\.[a-z]+(?::[0-9]+:|\([0-9]+,[0-9]+\):)"

is_landmark = finder("|".join([_VERDICT, _TITLE, _DIAGNOSTIC]))
"""Whether a line of a build is worth a look although it tells of no failure."""
_is_verdict, _is_title, _is_diagnostic = map(finder, (_VERDICT, _TITLE, _DIAGNOSTIC))
_explains = finder(
    r"(?i)^[ \t]*(?:expected|received|actual|got|want|left|right|but was|-->|>|[-+] )|[a-z]\.[a-z]+[:(][0-9]"
)
_is_aside = finder(r"(?:warning|note):")
_is_note = finder(r": note: ")
_starts_another = finder(r"^(?:[^ ]+: )?warning[:\[]|^[^ ]+: (?:In |At (?:top|global) )")
"""A warning, or the heading of a compiler's next function."""
_is_located = finder(r"^ +(?:--> |[0-9]* \| )")
_is_compilers = finder(r"^[^ ]+:[0-9]+:[0-9]+: (?:fatal )?error: ")
_DIGITS = re.compile(r"\d+")
_WORDY = re.compile(r"\w")
_MOST_EXPLAINED = 40
_LEADING = 4
_VAGUE = 12
_LINES_BEFORE, _LINES_BEFORE_VERDICT, _LINES_AFTER = 6, 24, 16
_RUN_LINES = 4
_MOST_NOTES = 2
_LINE_CHARS = 240


def rank_in_build(lines: Lines, members: Sequence[int], severity: Severity, unusual: float) -> float:
    """The rank of a kind of line in a build's output. Errors near the end rank highest, but a compiler's first."""
    text, lateness = lines.texts[members[0]], members[-1] / len(lines.texts)
    if members[0] in lines.quoted:
        return 0.0
    if severity >= Severity.ERROR:
        lateness = 1 - members[0] / len(lines.texts) if _is_compilers(text) else lateness
        return 0.76 + 0.01 * severity + 0.07 * _is_verdict(text) + 0.07 * unusual + 0.05 * lateness
    if severity == Severity.TROUBLE:
        return FAILURE + 0.05 * unusual + 0.02 * lateness
    if _is_verdict(text) or _is_title(text):
        return NOTABLE + 0.15 * lateness
    if _is_diagnostic(text) and not _is_aside(text):
        return 0.25 + 0.04 * lateness
    if severity and len(members) >= 8 and not _is_note(text):
        return ORDINARY + 0.01
    return 0.1 * unusual + 0.04 * lateness + (0.1 if severity or len(members) >= 20 else 0)


def explained(lines: Lines, found: list[Candidate], leaders: list[Candidate]) -> list[Candidate]:
    """Adds to `found` the lines around the leading failures or, for a build that has none, its last lines."""
    build = lines.layout == "build"
    if build and (marked := [each for each in leaders if each.rank > FAILURE + 0.07]):
        # Beside real errors, a crowd of lines that only sound like them are the names of tests, or their chatter.
        vague = [each for each in found if each.reason == "failure" and FAILURE <= each.rank <= FAILURE + 0.07]
        for each in sorted(vague, key=lambda each: -each.rank)[_VAGUE:]:
            each.rank, each.reason = each.rank / 4, "rare"
        leaders = marked
    reader = _Surroundings(lines, {index for each in found if each.rank >= NOTABLE for index in each.members})
    causes: list[Candidate] = []
    well_explained = 8 + len(lines.texts) // 300
    afters = [reader.runs(failure.members[0], 1, _LINES_AFTER) for failure in leaders[:_MOST_EXPLAINED]]
    for order, (failure, after) in enumerate(zip(leaders, afters, strict=False)):
        top = (FAILURE if order < well_explained else ORDINARY) - 0.01 - 0.15 * order / _MOST_EXPLAINED
        anchor = failure.members[0]
        if after and failure.count == 1 and after[0][0] <= anchor + 2 and top > ORDINARY:
            failure.members, failure.adjacent = [anchor, *after.pop(0)], True
            failure.say = partial(say, lines, failure.members)
        # What a linter or a script prints before it fails often has no word of failure in it.
        concludes = build and order < _LEADING and _is_verdict(lines.texts[anchor])
        before = reader.runs(anchor, -1, _LINES_BEFORE_VERDICT if concludes else _LINES_BEFORE if build else 1)
        causes += _causes(lines, after, top)
        causes += _causes(lines, before, top - 0.02)
    if build and not leaders:
        causes += _causes(lines, reader.runs(len(lines.texts), -1, _LINES_BEFORE_VERDICT // 2), NOTABLE + 0.1)
    alone = [each for each in found if each.adjacent or each.count > 1 or each.members[0] not in reader.taken]
    return alone + causes


def _causes(lines: Lines, runs: list[list[int]], top: float) -> Iterator[Candidate]:
    for distance, run in enumerate(runs):
        slope = 0.012 if any(_explains(lines.texts[index]) for index in run) else 0.05
        yield Candidate(top - slope * distance, "cause", run, partial(say, lines, run), adjacent=True)


def say(lines: Lines, run: Sequence[int], full: bool) -> CandidateText:
    chars = _LINE_CHARS * (2 if full else 1)
    shown = [excerpt(lines.texts[run[0]].strip(), 2 * chars)]
    for before, index in pairwise(run):
        shown += ["…"] * any(map(_WORDY.search, lines.texts[before + 1 : index]))
        shown.append(excerpt(lines.texts[index].strip(), chars))
    return CandidateText(BREAK.join(shown), " › ".join(lines.owners(run[0])) if lines.owners else "")


def _is_idle(text: str) -> bool:
    return has_passed(text) or is_library_frame(text) or text in ("stdout:", "stderr:")


class _Surroundings:
    def __init__(self, lines: Lines, shown: set[int]) -> None:
        self._lines = lines
        self._shown = shown
        self._seen: set[str] = set()
        self.taken: set[int] = set()

    def runs(self, anchor: int, step: int, reach: int) -> list[list[int]]:
        """Lines on one side of `anchor` that no other finding has, a few at a time, the nearest first."""
        near = list(islice(self._related(anchor, range(anchor + step, anchor + 3 * step * reach + step, step)), reach))
        runs: list[list[int]] = []
        for index in near:
            if index in self._shown or index in self.taken or self._is_repeat(index, anchor):
                continue
            self.taken.add(index)
            low, high = sorted((index, runs[-1][-1])) if runs else (0, 0)
            if not runs or len(runs[-1]) == _RUN_LINES or not self._shown.isdisjoint(range(low, high)):
                runs.append([])
            runs[-1].append(index)
        return [sorted(run) for run in runs]

    def _is_repeat(self, index: int, anchor: int) -> bool:
        """A trace that is printed many times is shown once, but each failure keeps the values that it compared."""
        text = self._lines.texts[index].strip()
        key = text if _explains(text) else _DIGITS.sub("", text)
        is_repeat = key in self._seen and not (_explains(text) and abs(index - anchor) <= 3)
        self._seen.add(key)
        return is_repeat

    def _related(self, anchor: int, indexes: Iterable[int]) -> Iterator[int]:
        """Ends where the step does or, outside a build, where the indentation does."""
        lines = self._lines
        step = lines.owners(min(anchor, len(lines.texts) - 1)) if lines.owners else None
        notes = 0
        for index in indexes:
            if not 0 <= index < len(lines.texts) or (lines.owners and lines.owners(index) != step):
                return
            text = lines.texts[index]
            if index > anchor and (_starts_another(text) or (lines.layout != "build" and not text[:1].isspace())):
                return
            if index > anchor and (notes := notes + _is_note(text)) > _MOST_NOTES:
                return
            if index < anchor and not text and _is_located(lines.texts[min(anchor + 1, len(lines.texts) - 1)]):
                return  # A compiler's message is whole, and what stands before it is another.
            if index < anchor and (_is_aside(text) or _is_located(text)) and _is_diagnostic(lines.texts[anchor]):
                continue
            if _WORDY.search(text) and index not in lines.quoted and not _is_idle(text):
                yield index
