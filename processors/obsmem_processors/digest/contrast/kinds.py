"""Groups lines into kinds, which say the same thing about different values, and lays a kind out as columns.

Each step costs more than the one before, and sees far fewer lines:
1. lines that are equal but for their digits, hexadecimal ones too, are grouped, at the speed of a dictionary;
2. one line of each group is reduced to its punctuation and its words;
3. kinds that differ only in a word or two, such as a user's name, are merged.

Grouping only proposes. What a counted line says comes from its columns, so it is true however lines were grouped.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from obsmem_processors.digest.severity import is_quiet, sounds_bad
from obsmem_processors.digest.text import ZEROED
from obsmem_processors.digest.times import MONTHS

MOST_KINDS = 5_000

_MARKS = b";|=()[]{}\"'<>"
_SPACED = bytes.maketrans(_MARKS + b"\x1c\x1d\x1e\x1f", b" " * (len(_MARKS) + 4))
_NOT_MARKS = bytes(set(range(256)) - set(_MARKS + b"\n"))
_HEX_ZEROED = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_COMMA = re.compile(rb",(?!(?<=\d,)\d)")  # Between digits it is part of a number.
_WIDE_SPACE = re.compile(rb"\xc2[\x85\xa0]|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80|\xe1\x9a\x80")
_VALUE = re.compile(rb"[0/@\\]|\.[^.]+\.\w|^[a-f]{6,}$")
_CALENDAR = frozenset(name.encode() for name in (*MONTHS, "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))
_NAMED_ID = re.compile(rb'[=:](?<=.I[Dd].|_id.)[ "]?(?=[a-z]{8,}\b)')  # Random, and now and then without a digit.
_ANY = b"*"
_LIST = 20  # In a short line, fewer different words are more likely to be different messages.
_BATCH_LINES = 8_192
_MOST_COMMAS = 50_000
_MOST_REMEMBERED = 50_000


class LineKind(NamedTuple):
    words: tuple[bytes, ...]
    members: list[int]
    """The indexes of its lines, in order."""


class _Words(dict[bytes, bytes]):
    """A cache of each field with its values masked. All outputs share it, since the same fields come all day."""

    def __missing__(self, field: bytes) -> bytes:
        if not field.replace("µ".encode(), b"").isascii():  # It may be a whole sentence, in a script without spaces.
            word = re.sub(rb"0[0.:/-]*", _ANY, field)
        elif b":" in field:
            parts = [_ANY if _VALUE.search(part) else part for part in field.split(b":")]
            word = b":".join(part for before, part in pairwise([b"", *parts]) if not part == before == _ANY)
        else:
            word = _ANY if _VALUE.search(field) or field in _CALENDAR else field
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if len(field) < 100:
            self[field] = word
        return word


_word_of = _Words().__getitem__


def group(texts: Sequence[str], indexes: Sequence[int], *, least_merged: int = 3) -> list[LineKind]:
    """In order of first appearance. Lines of further kinds than MOST_KINDS are in none."""
    exact: dict[tuple[bytes, tuple[bytes, ...]], list[int]] = {}
    for start in range(0, len(indexes), _BATCH_LINES):
        batch = indexes[start : start + _BATCH_LINES]
        lines = _parted(texts, batch)
        alike: dict[bytes, list[int]] = defaultdict(list)
        for index, form in zip(batch, lines.translate(_HEX_ZEROED).split(b"\n"), strict=True):
            alike[form].append(index)
        distinct = _parted(texts, [members[0] for members in alike.values()]).translate(ZEROED)
        if b"ID" in distinct or b"Id" in distinct or b"_id" in distinct:
            distinct = _NAMED_ID.sub(rb"\g<0>0", distinct)
        marks = distinct.translate(None, _NOT_MARKS).split(b"\n")
        spaced = distinct.translate(_SPACED).split(b"\n")
        for line, line_marks, members in zip(spaced, marks, alike.values(), strict=True):
            key = line_marks, tuple(map(_word_of, line.split()))
            if key in exact:
                exact[key] += members
            elif len(exact) < MOST_KINDS:
                exact[key] = members
    layouts: dict[tuple[bytes, int], list[LineKind]] = defaultdict(list)
    for (line_marks, words), members in exact.items():
        layouts[line_marks, len(words)].append(LineKind(words, members))
    kinds = [kind for layout in layouts.values() for kind in _merged(layout, least_merged)]
    for kind in kinds:
        kind.members.sort()
    return sorted(kinds, key=lambda kind: kind.members[0])


def _merged(kinds: list[LineKind], least: int) -> Iterator[LineKind]:
    """Parts the kinds by the word that differs least, until the words that still differ look like names."""
    pending = [kinds]
    while pending:
        kinds = pending.pop()
        if len(kinds) < least:
            yield from kinds
            continue
        places = list(map(set, zip(*(kind.words for kind in kinds), strict=True)))
        varying = [place for place, words in enumerate(places) if len(words) > 1]
        fixed = sum(len(words) == 1 and _ANY not in words for words in places)
        telling = [place for place in varying if len(places[place]) < 20 and any(map(_tells, places[place]))]
        # Neighbouring words that differ are a phrase, and so a message of its own.
        apart = all(after - before > 1 for before, after in pairwise(varying))
        is_list = (
            len(varying) == 1
            and len(kinds) >= (5 if fixed > 1 else _LIST)
            and (fixed or (len(places) == 1 and b":" not in kinds[0].words[0]))
        )
        enough = fixed >= 3 * len(varying) or is_list
        if apart and enough and not telling and (len(varying) == 1 or len(kinds) > 2 * len(varying)):
            words = tuple(_ANY if place in varying else word for place, word in enumerate(kinds[0].words))
            yield LineKind(words, list(chain.from_iterable(kind.members for kind in kinds)))
            continue
        place = min(telling or varying, key=lambda place: len(places[place]))
        parts: dict[bytes, list[LineKind]] = defaultdict(list)
        for kind in kinds:
            parts[kind.words[place]].append(kind)
        pending += parts.values()


def without_numbers(text: str) -> bytes:
    return re.sub(rb"0[0a-fx]*", b"0", text.encode(errors="replace").translate(ZEROED))


@lru_cache(maxsize=4_096)
def _tells(word: bytes) -> bool:
    return sounds_bad(text := word.decode()) or is_quiet(text)


def columns(texts: Sequence[str], members: Sequence[int]) -> list[list[str]]:
    """The values of each field, for lines of one kind."""
    found: list[list[str]] = []
    for start in range(0, len(members), _BATCH_LINES):
        batch = members[start : start + _BATCH_LINES]
        fields = _parted(texts, batch).translate(_SPACED).decode().split()
        width = len(fields) // len(batch)
        if not start:
            found = [fields[place::width] for place in range(width)]
            continue
        for place, column in enumerate(found):
            values, known = fields[place::width], dict[str, str]()
            column += map(known.setdefault, values, values)  # Equal values share their memory.
    return found


def _parted(texts: Sequence[str], indexes: Sequence[int]) -> bytes:
    """These lines, with each separator of fields, such as `->` or `, `, turned into a space."""
    lines = "\n".join(map(texts.__getitem__, indexes)).encode(errors="replace")
    lines = lines if lines.isascii() else _WIDE_SPACE.sub(b" ", lines)
    if b">" in lines:
        lines = lines.replace(b"->", b" ")
    if b"," in lines:
        lines = lines.replace(b", ", b" ")
        # A substitution takes a hundred bytes for each match, so very many are made a line at a time.
        parts = lines.split(b"\n") if lines.count(b",") > _MOST_COMMAS else [lines]
        lines = b"\n".join([_COMMA.sub(b" ", part) for part in parts])
    return lines
