"""The output of builds, test runs and CI jobs: lines, each under the step that was running."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import compress, count

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import Severity, judge
from obsmem_processors.digest.text import excerpt
from obsmem_processors.scanning import finder

_MARKS = (
    *("##[", "travis_", "section_start:", "[Pipeline]", "Running with gitlab-runner", "Finished: FAILURE"),
    *("BUILD FAIL", "BUILD SUCCE", "Build FAILED", "npm ERR!", "npm error", "make: *** ", "]: *** ["),
    *("test session starts", "short test summary", "Tests run:", "Test Suites:", "--- FAIL", "\nFAIL", "TAP version"),
    *("test result:", " examples, ", " assertions, ", " passing (", "\nℹ tests ", 'The command "', "failed to solve"),
    *("error: could not compile", "Exited with code exit status", "Build step '", "ninja: build stopped"),
    "Installing collected packages: ",
)
_COMPILER_ERROR = (
    r"(?m)^[^ \n]+(?::[0-9]+){2}: (?:fatal )?error|^(?:error|[A-Z]+[0-9]+ ).*\n +--> |^Ran [0-9]+ tests? in "
)
_has_mark = finder("|".join([*map(re.escape, _MARKS), _COMPILER_ERROR]))
_MARKS_WITHIN_CHARS = 20_000
_STAMP = re.compile(r"\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*Z\]? ")
_STEP = (
    r"##\[(?:group\]Run |section\]Starting: )|\$ [^ ]|\+ [a-z./]|> Task |Step [0-9]+/|\[INFO\] --- |Post job cleanup"
)
_MARKUP = r"travis_(?:time|fold)|section_(?:start|end):|##\[endgroup|\[Pipeline\] (?:[{}]|//)"
_is_framing = finder(rf"^(?:{_STEP}|{_MARKUP})")
_is_markup = finder(rf"^(?:{_MARKUP})")
_is_place = finder(r"^ +--> ")
_starts_with_rule = finder(r"^[A-Z]+[0-9]+ ")
_STEP_CHARS = 100
_SCRIPT_LINES = 500


def recognises(text: str) -> bool:
    ends = text if len(text) < 2 * _MARKS_WITHIN_CHARS else text[:_MARKS_WITHIN_CHARS] + text[-_MARKS_WITHIN_CHARS:]
    return _has_mark(ends)


def read(text: str) -> Iterator[Lines]:
    for lines in logs.runs(text):
        _strip_stamps(lines.texts)
        _mark_broken_rules(lines)
        yield _with_steps(lines)


def _strip_stamps(texts: list[str]) -> None:
    """A CI system stamps every line alike, and the time of day tells little about a build."""
    if stamp := _STAMP.match(texts[len(texts) // 2] + " "):
        width, mark = stamp.end(), stamp[0][-2]
        texts[:] = [
            line[width:] if line[width - 2 : width - 1] == mark and line[:1] in "2[" else line for line in texts
        ]


def _mark_broken_rules(lines: Lines) -> None:
    """A linter's message may have no word of failure: only its rule's code, and the place on the next line."""
    above = (lines.texts[index] for index in compress(count(), map(_is_place, lines.texts[1:])))
    if messages := set(filter(_starts_with_rule, above)):
        lines.severity = lambda text: Severity.ERROR if text in messages else judge(text)


def _with_steps(lines: Lines) -> Lines:
    texts = lines.texts
    starts: list[int] = []
    steps: list[tuple[str, ...]] = [()]
    job_step: tuple[str, ...] = ()
    echoed: set[int] = set()
    script = None
    for index in list(compress(count(), map(_is_framing, texts))):
        text = texts[index]
        # GitHub Actions prints a step's script in a group, and a script may mention any error.
        if script is not None and text.startswith("##[endgroup") and index - script < _SCRIPT_LINES:
            echoed.update(range(script, index + 1))
        if text.startswith("##["):
            script = index if text.startswith("##[group]Run ") else None
        echoed.add(index)
        if script not in (None, index) or _is_markup(text):
            continue
        starts.append(index)
        if text.startswith(("##[", "Post job")):
            steps.append(job_step := (excerpt(text.partition("]")[2] or text, _STEP_CHARS),))
        else:
            steps.append((*job_step, excerpt(text, _STEP_CHARS)))
    lines.layout, lines.quoted = "build", echoed
    lines.owners = lambda index: steps[bisect(starts, index)]
    return lines
