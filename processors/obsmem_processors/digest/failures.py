"""The lines that explain a failure: its stack trace and, in a build, its surroundings."""

import re
from collections.abc import Callable, Iterator, Sequence

from obsmem_processors.digest.headers import time_of
from obsmem_processors.digest.lines import Lines
from obsmem_processors.digest.pieces import ERROR

_BUILD_MARKS = (
    *("##[", "travis_", "section_start:", "[Pipeline]", "Running with gitlab-runner", "Finished: FAILURE"),
    *("BUILD FAIL", "BUILD SUCCE", "Build FAILED", "npm ERR!", "npm error", ": *** ", "error: could not compile"),
    *("test session starts", " passed in ", " failed in ", "Tests run:", "Test Suites:", "--- FAIL", "\nFAIL"),
    *("test result:", " examples, ", " assertions, ", " passing (", "\nRan ", 'The command "', "failed to solve"),
)
_MARKS_WITHIN_CHARS = 20_000
VERDICT = re.compile(
    r"\b\d+ (?:\w+ )?(?:passed|failed|failing|failures?|errors?|problems?|offenses?)\b|Tests run:|BUILD FAIL"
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
_OWN_LEVEL = re.compile(r".{0,40}\b(?:INFO|DEBUG|WARN|WARNING|ERROR)\b")
_WORDY = re.compile(r"\w")
_MAX_ANCHORS = 60
_LINES_BEFORE = 8
_LINES_AFTER = 16
_STEP_WITHIN_LINES = 3_000


def is_build(text: str) -> bool:
    ends = text if len(text) < 2 * _MARKS_WITHIN_CHARS else text[:_MARKS_WITHIN_CHARS] + text[-_MARKS_WITHIN_CHARS:]
    return any(mark in ends for mark in _BUILD_MARKS)


def is_markup(message: str) -> bool:
    """What a CI system prints for its own use, and rules and blank lines."""
    return not _WORDY.search(message) or bool(_MARKUP.match(message))


def surroundings(
    lines: Lines, message: Callable[[int], str], anchors: Sequence[int], build: bool
) -> Iterator[tuple[int, float]]:
    """The index and rank of lines that explain `anchors`, which are errors, the worst first."""
    for order, anchor in enumerate(anchors[:_MAX_ANCHORS]):
        top = ERROR - 0.01 - 0.15 * order / _MAX_ANCHORS
        for step, reach in ((1, _LINES_AFTER), (-1, _LINES_BEFORE)):
            distance = 0
            for index in range(anchor + step, anchor + 3 * step * reach, step):
                if not 0 <= index < len(lines) or distance == reach:
                    break
                text = message(index)
                if build and text.startswith("Post job"):
                    break
                if is_markup(text):
                    continue
                if not build and not _continues(lines[index], text):
                    break
                distance += 1
                if _LIBRARY_FRAME.search(text):
                    yield index, top - 0.03 * distance - 0.1
                else:
                    yield index, top - (0.003 if _EXPLAINS.match(text) else 0.012) * distance


def failed_step(message: Callable[[int], str], anchor: int) -> int | None:
    """The command that was running at `anchor`."""
    earlier = range(anchor - 1, max(anchor - _STEP_WITHIN_LINES, -1), -1)
    return next((index for index in earlier if STEP.match(message(index))), None)


def _continues(line: str, message: str) -> bool:
    if _OWN_LEVEL.match(message):
        return False
    return bool(_TRACE.match(message if time_of(line) else line))
