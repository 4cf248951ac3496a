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
    drawn = sum(bool(_DRAWN.match(line)) for line in written)
    if drawn >= 3 and 3 * (drawn + sum(line.lstrip().startswith("│") for line in written)) > len(written):
        return True
    depths = {len(line) - len(line.lstrip()) for line in written}
    return len(depths) > 2 and sum(bool(_DURATION.search(line)) for line in written) > 0.8 * len(written)


def read(text: str) -> Iterator[Lines]:
    for lines in logs.runs(text):
        yield _as_tree(lines)


def _as_tree(lines: Lines) -> Lines:
    """Where branches are drawn, a line without one describes the node above it."""
    texts = lines.texts
    is_drawn = any(map(_DRAWN.match, texts))
    parents: dict[int, int] = {}
    leaves: dict[int, list[int]] = {}
    above: list[tuple[int, int]] = []
    for index, line in enumerate(texts):
        depth = found.end() if (found := _BRANCH.match(line)) else 0
        texts[index] = line[depth:]
        is_node = not (is_drawn and depth and above) or _DRAWN.match(line)
        while is_node and texts[index] and above and above[-1][0] >= depth:
            above.pop()
        if above and texts[index]:
            parents[index] = above[-1][1]
            if is_node:
                leaves.pop(parents[index], None)
            elif parents[index] in leaves:
                leaves[parents[index]].append(index)
        if is_node and texts[index]:
            above.append((depth, index))
            leaves[index] = []
    lines.layout, lines.leaves = "list", leaves
    lines.owners = lambda index: (excerpt(texts[parents[index]], _OWNER_CHARS),) if index in parents else ()
    return lines
