"""A document's lines in the log. Documents for which a block has no room are counted there instead."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from obsmem_processors.blocks import make_block, stands_at
from obsmem_processors.documents.outline import span_of
from obsmem_processors.documents.wording import headline
from obsmem_processors.sources import cites
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Block, Observation

COUNT = "documents"
"""The subject of a line that counts the documents which have no line of their own."""

_OF_A_TOOL: dict[str, Any] = {"kind": "output", "actor": "tool", "priority": "medium"}
_HEADLINE_RANK = 0.9
_LEAST_RANK, _RANK_RANGE = 0.25, 0.35


def head_line(entry: Entry, *, is_replaced: bool = False) -> Observation:
    """A replaced version goes without its title, which is its own words and may be out of date."""
    assert entry.document
    return _line(entry, text=headline(entry.document, with_title=not is_replaced), rank=_HEADLINE_RANK)


def finding_lines(entry: Entry) -> list[Observation]:
    assert entry.document
    return [
        _line(
            entry,
            text=each.statement,
            count=each.count,
            spans=(each.span_in(entry.seq),),
            remark=each.span and each.span.place,
            rank=_LEAST_RANK + _RANK_RANGE * each.rank,
        )
        for each in sorted(entry.document.findings, key=lambda each: each.line)
    ]


def tied_to(entry: Entry, line: Observation) -> Observation:
    """Gives a model's line the document's subject, and the pages of its spans."""
    assert entry.document
    places = entry.document.places
    spans = [span_of(places, e.line, e.last_line or e.line, entry.seq) if e.line else e for e in line.spans]
    remark = line.remark or (spans[0].place if len(spans) == 1 else None)
    return line.model_copy(update={"subject": document_subject(entry.source), "spans": tuple(spans), "remark": remark})


def document_subject(name: str | None) -> str:
    return f"document:{name}"


def with_replacements(block: Block, cards: Sequence[Card], log: Iterable[Block]) -> Block:
    """The first line of each new version supersedes all that was said of the one before."""
    if not (replacing := [card for card in cards if card.replaces]):
        return block
    earlier = [line for each in (*log, block) for line in each.observations if line.subject != COUNT]
    lines = list(block.observations)
    for card in replacing:
        assert card.replaces
        outdated = tuple(line.id for line in earlier if cites(line, card.replaces) and not cites(line, card.entry))
        own = (place for place, line in enumerate(lines) if line.sources == (card.entry,))
        if (place := next(own, None)) is None:  # The block had no room for it, but the log must not stay out of date.
            place = len(lines)
            text = headline(card, with_title=all(each.replaces != card.entry for each in replacing))
            line = Observation(**_OF_A_TOOL, text=text, time=card.time, sources=(card.entry,))
            lines.append(line.model_copy(update={"subject": document_subject(card.name), "source": card.name}))
        lines[place] = lines[place].model_copy(update={"supersedes": outdated, "remark": f"replaces #{card.replaces}"})
    return make_block(block.id, block.first, block.last, lines, block.author)


def accounted(block: Block, documents: Collection[int], time: datetime) -> Block:
    """A new block, with a count of those of its `documents` for which it had no room."""
    count = _count(documents, block.observations, time)
    return (
        make_block(block.id, block.first, block.last, [*block.observations, *count], block.author) if count else block
    )


def recounted(blocks: Sequence[Block], documents: Collection[int], generation: int, now: datetime) -> list[Block]:
    """The blocks of a new generation. The first ends with one true count, in place of any earlier ones."""
    told = [line for block in blocks for line in block.observations]
    time = max(map(stands_at, blocks[0].observations or told), default=now)
    count, renewed = _count(documents, without_counts(told), time), []
    for block in blocks:
        if (lines := (*without_counts(block.observations), *count)) != block.observations:
            block = make_block(
                f"g{generation}:{block.first}-{block.last}", block.first, block.last, lines, block.author
            )
        renewed.append(block)
        count = []
    return renewed


def _count(documents: Collection[int], lines: Iterable[Observation], time: datetime) -> list[Observation]:
    if not (missing := sorted(set(documents) - {line.sources[0] for line in lines if len(line.sources) == 1})):
        return []
    some = (
        f"{len(missing):,} documents (between #{missing[0]} and #{missing[-1]}) have"
        if missing[1:]
        else "1 document has"
    )
    text = f'{some} no line here. Recall with documents="*" lists every card.'
    return [Observation(**_OF_A_TOOL, text=text, time=time, sources=(missing[0],), subject=COUNT)]


def without_counts(lines: Iterable[Observation]) -> list[Observation]:
    return [line for line in lines if line.subject != COUNT]


def _line(entry: Entry, **own: Any) -> Observation:
    named = {"source": entry.source, "tool": entry.tool, "subject": document_subject(entry.source)}
    return Observation(**_OF_A_TOOL, time=entry.time, sources=(entry.seq,), **named, **own)
