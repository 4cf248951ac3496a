"""Trees that are drawn or indented, with a line for each node: spans, dependencies, processes, query plans."""

import re
from collections.abc import Iterator

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.text import excerpt

_BRANCH = re.compile(r"(?:[ │|\t\xa0]|[├└][─┬]*|[+`\\|]-[-+]*(?= )|->(?= ))*")
_DRAWN = re.compile(r"[ │|\xa0]*(?:[├└]─|[+`\\|]--? |-> )")
_DURATION = re.compile(r"\d ?[mµun]?s\b")
_OWNER_CHARS = 60


def recognises(lines: list[str]) -> bool:
    written = [line for line in lines if line.strip()]
    if 3 * sum(bool(_DRAWN.match(line)) for line in written) > len(written):
        return True
    depths = {len(line) - len(line.lstrip()) for line in written}
    return len(depths) > 2 and sum(bool(_DURATION.search(line)) for line in written) > 0.8 * len(written)


def read(text: str) -> Iterator[Lines]:
    for lines in logs.runs(text):
        yield _as_tree(lines)


def _as_tree(lines: Lines) -> Lines:
    texts = lines.texts
    parents: list[int | None] = []
    above: list[tuple[int, int]] = []
    for index, line in enumerate(texts):
        depth = found.end() if (found := _BRANCH.match(line)) else 0
        texts[index] = line[depth:]
        while texts[index] and above and above[-1][0] >= depth:
            above.pop()
        parents.append(above[-1][1] if above else None)
        if texts[index]:
            above.append((depth, index))
    inner = set(parents)

    def owners(index: int) -> tuple[str, ...]:
        parent = parents[index]
        return () if parent is None else (excerpt(texts[parent], _OWNER_CHARS),)

    lines.layout, lines.owners = "list", owners
    lines.leaves = [index for index, line in enumerate(texts) if line and index not in inner]
    return lines
