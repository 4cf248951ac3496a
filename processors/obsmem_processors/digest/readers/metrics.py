"""A page of metrics in Prometheus' format: a record is a sample, and only its value can tell of a failure."""

import re
from collections.abc import Iterator

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import Severity
from obsmem_processors.scanning import finder

_SAMPLE = re.compile(r"([a-zA-Z_:][\w:]*(?:\{.*\})?) ([-+]?[\d.]+(?:e[-+]?\d+)?|NaN|[-+]Inf)(?: \d+)?")
_counts_failures = finder(
    r"(?:^|_)(?:errors?|errs|fail(?:ed|ures?|s)?|drop(?:ped|s)?|oom|timeouts?|rejected|degraded|unavailable|evict[a-z]*)"
    r"(?:$|[_{])|(?:state|status|result|outcome|phase)=\"(?i:fail|error|down|degraded)|(?:code|status)=\"5[0-9x]"
)
_is_a_setting = finder(r"_(?:seconds|limit|threshold|max|created|info|timestamp)(?:$|\{)")
_should_be_one = finder(r"^(?:[a-z_]*_)?(?:up|healthy|success|ready)(?:$|\{)")


def recognises(lines: list[str]) -> bool:
    samples = [line for line in lines if line and not line.startswith("# ")]
    matching = [line for line in samples if _SAMPLE.fullmatch(line)]
    return len(matching) >= max(3, 0.9 * len(samples)) and 2 * sum("_" in line for line in matching) > len(matching)


def read(text: str) -> Iterator[Lines]:
    for lines in logs.runs(text):
        lines.texts[:] = ["" if line.startswith("#") else line for line in lines.texts]
        lines.noun, lines.layout, lines.severity = "samples", "list", _severity
        yield lines


def _severity(line: str) -> Severity:
    if not (sample := _SAMPLE.fullmatch(line)):
        return Severity.NONE
    name, is_zero = sample[1], not sample[2].strip("0.")
    if is_zero:
        return Severity.TROUBLE if _should_be_one(name) and "condition=" not in name else Severity.NONE
    return Severity.TROUBLE if _counts_failures(name) and not _is_a_setting(name) else Severity.NONE
