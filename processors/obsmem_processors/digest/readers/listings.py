"""Lists of paths, bare, after a mark or as `ls -l` has them, and the matches of a search."""

import re
from collections.abc import Iterator

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import MOST_ROWS, FieldName, RecordPlace, Records, Rows
from obsmem_processors.digest.text import numbered
from obsmem_processors.digest.times import time_in

_PATH = r"(?P<path>(?:[^\s:/]*/)+[^\s:]*|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w{0,9})"
_LISTED = re.compile(rf"\s*(?:(?:(?P<size>[\d.,]+[KMGTB]?)|(?P<mark>[A-Z?!]{{1,2}}|[a-z]+(?: [a-z]+)?:))\s+)?{_PATH}")
_MATCH = re.compile(rf"{_PATH}:(?:\d+:)?(?:\d+:)?(?P<match>.*)")
_LONG = re.compile(
    r"(?P<mode>[-dlps][-rwxsStT]{9})[.+@]? +\d+ (?P<user>\S+) +\S+ +(?P<size>[\d.,]+[KMGTB]?)"
    r" (?:\S+ +\S+ +\d\d:?\d\d|\d{4}-\d\d-\d\d \d\d:\d\d) (?P<path>.+?)(?: -> .*)?"
)
_DIAGNOSTIC = re.compile(r" *(?:error|warning|note|fatal|[A-Z]{1,4}\d{3,4})\b| (?:FAILED|ERROR)(?:$| open)")


def recognises(lines: list[str]) -> bool:
    written = [line for line in lines if line.strip()]
    return sum(_fields(line) is not None for line in written) >= max(5, 0.85 * len(written))


def read(text: str) -> Iterator[Records]:
    rows: list[dict[FieldName, str]] = []
    sources: list[str] = []
    numbers: list[int] = []
    others: list[str] = []
    for number, line in numbered(text):
        row = _fields(line)
        others.append("" if row else line)
        if row:
            rows.append(row)
            sources.append(line)
            numbers.append(number)
        if len(rows) == MOST_ROWS:
            yield _run(rows, sources, numbers)
            rows, sources, numbers = [], [], []
    if rows:
        yield _run(rows, sources, numbers)
    yield from logs.read("\n".join(others))


def _run(rows: list[dict[FieldName, str]], sources: list[str], numbers: list[int]) -> Rows:
    """Groups paths by folder, at the first depth that has more than three folders."""
    folders = [row["under",].split("/") for row in rows]
    depths = range(1, min(max(map(len, folders)), 12) + 1)
    depth = next((depth for depth in depths if len({"/".join(each[:depth]) for each in folders}) > 3), 99)
    for row, folder in zip(rows, folders, strict=True):
        row["under",] = "/".join(folder[:depth]) or "."
    return Rows(rows, lambda index: RecordPlace(numbers[index]), "lines", "", sources=sources, is_judged=False)


def _fields(line: str) -> dict[FieldName, str] | None:
    found = len(line) < 2_000 and (_LISTED.fullmatch(line) or _MATCH.fullmatch(line) or _LONG.fullmatch(line))
    if not found or "://" in line[: found.end("path") + 3]:
        return None
    parts = found.groupdict()
    if (match := parts.get("match")) and (_DIAGNOSTIC.match(match) or time_in(match)):
        return None
    folder, _, file = parts["path"].rstrip("/").rpartition("/")
    ending = file.rpartition(".")[2] if "." in file[1:] else ""
    named = {name: parts.get(name) for name in ("mark", "mode", "user", "size")} | {
        "under": folder or ".",
        "named": file,
    }
    return {(name,): value.strip() for name, value in (named | {"ending": ending, "match": match}).items() if value}
