"""Finds where sentences end.

Where in doubt it does not cut, since half a sentence may say the opposite of the whole.
"""

import re
from collections.abc import Iterator

LONGEST_CHARS = 1_500

_STOP = re.compile(r"[.!?。！？।؟](?:(?<![.!?])[」』”）]?|[\"”’»')\]]{0,2}(?=\s+(\S)))")
_SHORTENED = (
    "Mrs?|Ms|Dr|Prof|St|Jr|Sr|Sra|Mme|Hr|Fr|Nr|Inc|Ltd|Co|Corp|Fig|Abb|Sec|Art|Abs|Vol|Dept|Tel"
    "|vs|cf|approx|incl|excl|ca|bzw|ggf|vgl|inkl|zzgl|evtl|Mio|Mrd|núm|pág|ул|им"
)
_ABBREVIATION = re.compile(rf"(?<![\w'’/-])(?:[A-Za-zА-Яа-я]|{_SHORTENED})\.\Z")
_NUMBERING = re.compile(r"[\d.]+")
_BEFORE_A_NUMBER = re.compile(r"\b(?:Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sept?|O[ck]t|Nov|De[cz]|[Nn]os?|pp|max|min)\.\s+\d")
# Much of Europe writes an ordinal with a full stop: "15. April", "der 3. Versuch".
_ORDINAL = re.compile(r"\b(?:(?i:[ai]m|vom|zu[mr]|beim|de[mnrs]|die|das|jede[mnrs]?)|\d\d?\.)\s\d{1,3}\Z")
_AFTER_ORDINAL = re.compile(
    r"\.\s+(?:(?:J[aä]n(?:uar|ner)?|Feb(?:ruar)?|März?|Apr(?:il)?|Mai|Ju[nl]i?|Aug(?:ust)?|Sept?(?:ember)?"
    r"|Okt(?:ober)?|Nov(?:ember)?|Dez(?:ember)?|Quartal|Jahrhundert)\b|\d\d?\. \d)"
)
_LOOK_CHARS = 12


def sentences(text: str, least_chars: int = 0) -> Iterator[tuple[int, int, str]]:
    """Each one's start and end in `text`, and its words with single spaces. A shorter one joins the next."""
    start, position = 0, least_chars
    while stop := _STOP.search(text, position):
        position = stop.end()
        if stop[1] is None or (not stop[1].islower() and _ends(text, start, stop.start())):
            yield from _pieces(text, start, position)
            start = position if stop[1] is None else stop.start(1)
            position = start + least_chars
    yield from _pieces(text, start, len(text))


def _ends(text: str, start: int, stop: int) -> bool:
    if text[stop] != ".":
        return True
    near = max(start, stop - _LOOK_CHARS)
    if text[stop - 1 : stop].isdigit():
        numbers_it = near == start and _NUMBERING.fullmatch(text, start, stop)
        return not (numbers_it or _ORDINAL.search(text, near, stop) or _AFTER_ORDINAL.match(text, stop))
    near = max(start, stop - 6)
    return not (_ABBREVIATION.search(text, near, stop + 1) or _BEFORE_A_NUMBER.search(text, near, stop + 3))


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Text that never ends a sentence is cut anyway, between words if it has any, and each cut is marked."""
    lead = ""
    while end - start > LONGEST_CHARS:
        space = text.rfind(" ", start + LONGEST_CHARS // 2, start + LONGEST_CHARS)
        cut = space if space > 0 else start + LONGEST_CHARS
        if piece := " ".join(text[start:cut].split()):
            yield start, cut, f"{lead}{piece}…"
            lead = "…"
        start = cut
    rest = text[start:end]
    if piece := " ".join(rest.split()):
        yield end - len(rest.lstrip()), start + len(rest.rstrip()), lead + piece
