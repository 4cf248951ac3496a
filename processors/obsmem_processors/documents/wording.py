"""The text of a card, and of a list of cards."""

from collections.abc import Iterator, Sequence

from obsmem_processors.blocks import inert
from obsmem_schemas.documents import About, Card
from obsmem_schemas.findings import Finding

_KINDS = {"pdf": "PDF", "docx": "Word document", "pptx": "slides", "html": "web page", "text": "text file"}
_FEW_CARDS = 10
_FIELD_CHARS = 200


def headline(about: About, *, with_title: bool = True) -> str:
    """Such as `PDF, 12 pages, version 2: Supply agreement`."""
    version = f"version {about.version}" if about.version > 1 else None
    text = ", ".join(filter(None, (_KINDS.get(about.format, about.format), about.extent, version)))
    text += f": {about.title}" if about.title and with_title else ""
    return text + (f" [not read: {'; '.join(about.unread)}]" if about.unread else "")


def stated(finding: Finding) -> str:
    place = f" [{finding.span.place}]" if finding.span and finding.span.place else ""
    return f"{f'×{finding.count} ' * (finding.count > 1)}{finding.statement}{place}"


def summary(about: About) -> Iterator[str]:
    yield headline(about)
    yield from (stated(each) for each in sorted(about.findings, key=lambda each: each.line))


def card_text(card: Card, *, in_full: bool = True) -> str:
    """What is quoted stays on one line and is indented, so it cannot pass for another card."""
    head, *findings = summary(card)
    tags = ", ".join(f"{key}={value}" if value else key for key, value in card.tags.items())
    fields = [f"{each.extractor}.{each.field} = {each.value}" for each in card.fields if each.value is not None]
    if not in_full:
        findings, fields = [], [each for each in fields if len(each) <= _FIELD_CHARS]
    lines = [f"#{card.entry} {card.name} ({head})", *([f"Tags: {tags}"] if tags else []), *fields, *findings]
    return "\n  ".join(map(inert, lines))


def cards_text(cards: Sequence[Card]) -> str:
    """A few cards come whole, and many without their findings."""
    if len(cards) <= _FEW_CARDS:
        return "".join(f"{card_text(card)}\n" for card in cards)
    lines = (f"{card_text(card, in_full=False)}\n" for card in cards)
    return f"[{len(cards):,} documents. Ask for {_FEW_CARDS} or fewer to see their findings.]\n{''.join(lines)}"
