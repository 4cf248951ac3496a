"""The log without the erased lines, and with those that were made in their place."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from obsmem_processors.blocks import in_order, make_block
from obsmem_schemas.context import Log
from obsmem_schemas.erasure import Remade
from obsmem_schemas.observations import Block, Observation


def rewritten(log: Log, erased: Collection[str], remade: Sequence[Remade]) -> tuple[list[Block], tuple[str, ...]]:
    """The log's blocks and pins after an erasure.

    If A superseded B, B superseded C, and B is erased, then A supersedes C.
    """
    erased = set(erased)
    gone = {line.id: line for block in log.blocks for line in block.observations if line.id in erased}
    heirs: dict[str, list[str]] = defaultdict(list)
    for each in remade:
        for name in each.stands_for:
            heirs[name].append(each.line.id)

    def relinked(line: Observation) -> Observation:
        if erased.isdisjoint(line.supersedes):
            return line
        reached, pending = dict.fromkeys(line.supersedes), list(line.supersedes)
        while pending:
            if old := gone.get(pending.pop()):
                further = [name for name in (*heirs[old.id], *old.supersedes) if name not in reached]
                reached |= dict.fromkeys(further)
                pending += further
        return line.model_copy(update={"supersedes": tuple(n for n in reached if n not in gone and n != line.id)})

    blocks = []
    for block in log.blocks:
        lines = [line for line in block.observations if line.id not in erased]
        if added := [each.line for each in remade if block.first <= max(each.line.sources) <= block.last]:
            lines = in_order([*lines, *added])
        lines = [relinked(line) for line in lines]
        if tuple(lines) != block.observations:
            name = f"g{log.generation + 1}:{block.first}-{block.last}"
            block = make_block(name, block.first, block.last, lines, block.author)
        blocks.append(block)
    pinned = (name for pin in log.pinned for name in (heirs[pin][:1] if pin in erased else [pin]))
    return blocks, tuple(dict.fromkeys(pinned))
