"""The lines that explain a failure: its stack trace and, in a build, its surroundings."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from obsmem_processors.digest.headers import time_of
from obsmem_processors.digest.lines import Lines
from obsmem_processors.digest.pieces import ERROR, ORDINARY
from obsmem_processors.digest.severity import PASSED
from obsmem_processors.scanning import finder

_BUILD_MARKS = (
    *("##[", "travis_", "section_start:", "[Pipeline]", "Running with gitlab-runner", "Finished: FAILURE"),
    *("BUILD FAIL", "BUILD SUCCE", "Build FAILED", "npm ERR!", "npm error", "make: *** ", "]: *** ["),
    *("test session starts", "short test summary", "Tests run:", "Test Suites:", "--- FAIL", "\nFAIL", "TAP version"),
    *("test result:", " examples, ", " assertions, ", " passing (", "\nℹ tests ", 'The command "', "failed to solve"),
    *("error: could not compile", "Exited with code exit status", "Build step '", "ninja: build stopped"),
)
_has_build_mark = finder("|".join(map(re.escape, _BUILD_MARKS)))
_MARKS_WITHIN_CHARS = 20_000
_VERDICT_STEMS = ("pass", "fail", "error", "problem", "offens", "exit", "***", "finished:")
_VERDICT = re.compile(
    r"\b\d+ (?:\w+ )?(?:passed|failed|failing|failures?|errors?|problems?|offenses?)\b|Tests run:|BUILD FAIL"
    r"|^[#ℹ] (?:fail|pass) \d"
    r"|[Ee]xit(?:ed)? (?:with )?(?:code|status)|exited with [1-9]|##\[error\]|: \*\*\* |Finished: |Job failed"
)
STEP = re.compile(r"##\[group\]Run |\$ \S|\+ [a-z./]|> Task |Step \d+/|#\d+ \[|\[INFO\] --- |.{0,20}\bjob name: ")
_MARKUP = re.compile(
    r"travis_(?:time|fold)|section_(?:start|end):|##\[endgroup|\[Pipeline\] (?:[{}]|//)|Post job clean"
)
_LIBRARY_FRAME = re.compile(
    r"site-packages|node_modules|node:internal|/gems/|/rustc/|/go/src/|/lib/python"
    r"|at (?:java|jdk|sun|scala|org\.(?:junit|springframework|gradle|apache\.maven))\b"
)
_EXPLAINS = re.compile(r"(?i)\s*(?:expected|received|actual|got|want|left|right|but was|-->|>|[-+] )|.*\w\.\w+[:(]\d")
_TRACE = re.compile(r"\s|Caused by|Traceback|goroutine |[\w.$]+(?:Error|Exception)\b|[\w./*()]+\(.*\)$")
_OWN_ENTRY = re.compile(r"(?:\S+ +){0,6}?\W?(?:INFO|DEBUG|WARN|WARNING|ERROR)\b")
_WORDY = re.compile(r"\w")
_SCRIPT = re.compile(r"##\[group\]Run (?:[^#]{1,2000}+|#(?!#\[)){0,200}+##\[endgroup")
_BOUNDARY = re.compile(r"Post job cleanup|##\[(?:end)?group|Cleaning up |Uploading artifacts")
DIAGNOSTIC = re.compile(r"\s*(?:\[\w+\] )?[\w./-]+\.\w+(?::\d+:|\(\d+,\d+\):)(?!.{0,8}(?:warning|note):)|\s*\d+\) \S")
_MAX_ANCHORS = 60
_LEADING_ANCHORS = 4
_LEAST_EXPLAINED = 8
_LINES_PER_EXPLAINED = 150
_LINES_BEFORE_VERDICT = 30
_LINES_BEFORE = 8
_LINES_AFTER = 16
_STEP_WITHIN_LINES = 3_000


def is_build(text: str) -> bool:
    ends = text if len(text) < 2 * _MARKS_WITHIN_CHARS else text[:_MARKS_WITHIN_CHARS] + text[-_MARKS_WITHIN_CHARS:]
    return _has_build_mark(ends)


def is_verdict(message: str) -> bool:
    """A tally of tests or an exit code."""
    lower = message.lower()
    return any(map(lower.__contains__, _VERDICT_STEMS)) and bool(_VERDICT.search(message))


def is_telling(message: str) -> bool:
    """A place in the source or a compared value, which is worth showing even if many lines are like it."""
    return bool(_EXPLAINS.match(message) or STEP.match(message)) and "warning:" not in message


def is_markup(message: str) -> bool:
    """What a CI system prints for its own use, and rules and blank lines."""
    return not _WORDY.search(message) or bool(_MARKUP.match(message))


def scripts(text: str) -> set[int]:
    """The numbers of the lines on which GitHub Actions prints a step's script, which may mention any error."""
    numbers: set[int] = set()
    line, counted = 1, 0
    for found in _SCRIPT.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        numbers.update(range(line, line + found[0].count("\n")))
    return numbers


def surroundings(
    lines: Lines, message: Callable[[int], str], anchors: Sequence[int], build: bool
) -> Iterator[tuple[int, float]]:
    """The index and rank of lines that explain `anchors`, which are errors, the worst first."""
    explained = _LEAST_EXPLAINED + len(lines) // _LINES_PER_EXPLAINED
    for order, anchor in enumerate(anchors[:_MAX_ANCHORS]):
        top = (ERROR if order < explained else ORDINARY) - 0.01 - 0.15 * order / _MAX_ANCHORS
        # What a linter or a script prints before it fails often has no word of failure in it.
        concludes = build and order < _LEADING_ANCHORS and (anchor == len(lines) or is_verdict(message(anchor)))
        for step, reach in ((1, _LINES_AFTER), (-1, _LINES_BEFORE_VERDICT if concludes else _LINES_BEFORE)):
            indexes = range(anchor + step, anchor + 3 * step * reach, step)
            nearby = islice(_related(lines, message, indexes, build), reach)
            for distance, (index, text) in enumerate(nearby, 1):
                slope = 0.03 if _LIBRARY_FRAME.search(text) else 0.003 if _EXPLAINS.match(text) else 0.012
                yield index, top - slope * distance
        if build and order < _LEADING_ANCHORS:
            earlier = range(anchor - 1, max(anchor - _STEP_WITHIN_LINES, -1), -1)
            commands = (index for index in earlier if STEP.match(message(index)))
            yield from ((index, top) for index in islice(commands, 2))


def _related(
    lines: Lines, message: Callable[[int], str], indexes: Iterable[int], build: bool
) -> Iterator[tuple[int, str]]:
    """Ends where the step, or the log's entry, does."""
    for index in indexes:
        if not 0 <= index < len(lines):
            return
        if not build and _OWN_ENTRY.match(lines[index]):
            return
        text = message(index)
        if build and _BOUNDARY.match(text):
            return
        if not is_markup(text) and not (build and PASSED.match(text)):
            if not build and not _continues(lines[index], text):
                return
            yield index, text


def _continues(line: str, message: str) -> bool:
    return bool(_TRACE.match(message if time_of(line) else line))
