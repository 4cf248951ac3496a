"""Groups a log's lines into kinds: lines that say the same thing about different values.

Each step costs more than the one before, and sees far fewer lines:
1. lines that are equal without their digits are grouped, at the speed of a dictionary;
2. one line of each group is reduced to its words, its template;
3. templates that differ only in a slot that takes many words, such as a user's name, are merged;
4. a kind is split where a number decides the outcome, as a status or an exit code does.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat

from obsmem_processors.digest.lines import Lines
from obsmem_processors.digest.severity import Severity, assess

Template = tuple[bytes, ...]

MAX_KINDS = 5_000
"""Past this many, only errors start new kinds, up to as many again."""
_HEX_DIGITS = b"0123456789abcdef"
_PLAIN = bytes.maketrans(b"123456789,;|", b"000000000   ")
_WORD = re.compile(rb"[A-Za-z0-9]+|[\x80-\xff]+")
_NAMED_ID = re.compile(rb'[=:](?<=.I[Dd].|_id.)[ "]?[a-z0-9]{8,}\b')  # Random, but now and then without a digit.
_CALENDAR = frozenset(b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun".split())
_ALARM = re.compile(rb"(?i)\b(?:err(?:or)?|fatal|fail(?:ed|ure)?|warn(?:ing)?|panic|crit(?:ical)?)\b")
_SLOT_WORDS = 6
_SHORT_LINE_SLOT_WORDS = 24  # In a short line, the word that differs is more likely to be the message itself.

# Each starts with plain letters, which makes the search quick.
_OUTCOMES = (
    re.compile(rb'HTTP/[\d.]+"? (\d{3})\b'),
    re.compile(rb'tatus["=: ]+(\d{1,3})\b(?![.:])'),
    re.compile(rb'ode["=: ]+(\d{1,3})\b(?![.:]\d)(?<![Nn]ode \d)(?<![Nn]ode \d\d)(?<![Nn]ode \d\d\d)'),
    re.compile(rb"xited with (\d+)"),
    re.compile(rb" /\S* (\d{3}) "),
    re.compile(rb"(?:ailures|rrors|ailed)[:=] ?(0?)(?:(?<=0)|\d)"),
    re.compile(rb" (?:(0)|\d+) (?:fail|error)"),
)
_HAS_OUTCOME = re.compile(rb"HTTP/|tatus|ode|xited| /|ail|rror")
_MAX_OUTCOMES = 16


@dataclass(slots=True)
class Kind:
    template: Template
    members: Sequence[int]
    """The indexes of its lines, in order."""


@lru_cache(maxsize=8_192)
def _words(token: bytes) -> bytes:
    """What is left of a token without its numbers, ids and dates. A path keeps slashes as its mark."""
    words = _WORD.findall(token)
    if b"0" in token:
        words = [word for word in words if b"0" not in word and len(word) > 2 and word.strip(_HEX_DIGITS)]
    if len(words) < 2:
        return words[0] if words and words[0] not in _CALENDAR else b""
    joint = b"/" if b"/" in token or b"::" in token or token.count(b".") > 1 else b" "
    return joint.join([word for word in words if word not in _CALENDAR])


def group(lines: Lines) -> tuple[list[Kind], int]:
    """The kinds in order of first appearance, and the number of lines that were past MAX_KINDS."""
    kinds: dict[Template, array[int]] = {}
    ungrouped = 0
    for batch in lines.batches(range(len(lines))):
        for template, members in _merge_slots(_by_template(lines, batch)).items():
            if template in kinds:
                kinds[template].extend(members)
            elif len(kinds) < MAX_KINDS or _has_room(len(kinds), assess(lines[members[0]])[0]):
                kinds[template] = array("I", members)
            else:
                ungrouped += len(members)
    split = [Kind(template, part) for template, members in kinds.items() for part in _by_outcome(lines, members)]
    return sorted(split, key=lambda kind: kind.members[0]), ungrouped


def _has_room(kinds: int, severity: Severity) -> bool:
    """Each degree of severity has room of its own, so a flood of one never shuts out a worse one."""
    return kinds < MAX_KINDS * severity


def _by_template(lines: Lines, indexes: Sequence[int]) -> dict[Template, list[int]]:
    raw = lines.raw(indexes)
    alike: dict[bytes, list[int]] = defaultdict(list)
    for index, key in zip(indexes, map(bytes.translate, raw, repeat(None), repeat(_HEX_DIGITS)), strict=True):
        alike[key].append(index)
    templates: dict[Template, list[int]] = defaultdict(list)
    for members in alike.values():
        line = raw[members[0] - indexes[0]]
        if b"ID" in line or b"Id" in line or b"_id" in line:
            line = _NAMED_ID.sub(b"", line)
        tokens = line.translate(_PLAIN).split()
        templates[tuple(filter(None, map(_words, tokens)))] += members
    return templates


def _merge_slots(templates: dict[Template, list[int]]) -> dict[Template, list[int]]:
    by_length: dict[int, list[Template]] = defaultdict(list)
    for template in templates:
        by_length[len(template)].append(template)
    for alike in by_length.values():
        for skeleton, family in _families(alike).items() if len(alike) >= _SLOT_WORDS else ():
            fixed = tuple(filter(None, skeleton))
            paths = all(b"/" in word for word, kept in zip(family[0], skeleton, strict=True) if not kept)
            if len(family) >= (_SLOT_WORDS if paths or len(fixed) > 5 else _SHORT_LINE_SLOT_WORDS):
                members = [index for template in family for index in templates.pop(template, ())]
                templates.setdefault(fixed, []).extend(members)
    for members in templates.values():
        members.sort()
    return {template: members for template, members in templates.items() if members}


def _families(templates: list[Template]) -> dict[Template, list[Template]]:
    """Templates of one length, by what is left when words much rarer than their neighbours are blanked."""
    uses = Counter(chain.from_iterable(templates)).__getitem__
    families: dict[Template, list[Template]] = defaultdict(list)
    for template in templates:
        counts = list(map(uses, template))
        usual = sorted(counts)[len(counts) // 2]
        if usual < _SLOT_WORDS:
            continue
        slots = [place for place, count in enumerate(counts) if count * 4 < usual]
        # Neighbouring rare words are a phrase, and so a message of its own.
        if not slots or any(place + 1 in slots and b"/" not in template[place] for place in slots):
            continue
        if not any(_ALARM.fullmatch(template[place]) for place in slots):
            families[tuple(b"" if place in slots else word for place, word in enumerate(template))].append(template)
    return families


def _by_outcome(lines: Lines, members: Sequence[int]) -> Iterator[Sequence[int]]:
    example = lines.raw(members[:1])[0]
    if len(members) > 1 and _HAS_OUTCOME.search(example):
        for pattern in _OUTCOMES:
            if pattern.search(example):
                parts: dict[tuple[bytes, ...], array[int]] = defaultdict(lambda: array("I"))
                for batch in lines.batches(members):
                    for index, found in zip(batch, map(pattern.findall, lines.raw(batch)), strict=True):
                        parts[tuple(found)].append(index)
                if 1 < len(parts) <= _MAX_OUTCOMES:
                    yield from parts.values()
                    return
    yield members
