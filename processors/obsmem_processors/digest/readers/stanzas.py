"""Indented or blank-separated text: YAML, `describe`, thread dumps, `git log`, INI files and the like."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from obsmem_processors.digest import traces
from obsmem_processors.digest.readers import nested
from obsmem_processors.digest.readers.by_line import LinedDocument, add, node, passage
from obsmem_processors.digest.readers.flattening import MOST_DEPTH, OWN, Node
from obsmem_processors.digest.records import Records, Rows
from obsmem_processors.digest.text import excerpt, numbered

_NAME_WORDS = 7
_MOST_LINES = 700_000
_JUDGED_CHARS = 6_000
_LATER_WORD = r"(?:[^\s:=(]{1,30}|\([^\s:=()]{1,30}\))"
_KEY = rf"""(?:"([^"]{{1,100}})"|((?!at |Caused by|\d+:)[^\s:="'{{#-][^\s:=]{{0,99}}(?: {_LATER_WORD}){{0,3}}?))"""
_PAIR = re.compile(rf"{_KEY}(?: *:(?: +|\t+|$|(?<=[a-z]:)(?=[\w.-]+$))| += +|=(?=[^=]*$))(.*)")
_TWO_CELLS = re.compile(r"([A-Za-z][\w.-]*) {2,}(\S+)")
_NOTHING = re.compile(r"[\s\]\[}{,=-]*|#(?: .*)?|\.\.\.")
_BLOCK_TEXT = re.compile(r"[|>][-+]?")
_QUOTED_NAME = re.compile(r'"([^"]+)" *(.*)')
_SPACED_NAME = re.compile(r"^( *+)\w[\w.()*-]*+(?>(?: [\w.()*-]++)*)(?=(?: ?:| =)(?: |$))", re.MULTILINE)
_RECORD_RULE = re.compile(r"^-\[ RECORD \d+ \][-+]*$", re.MULTILINE)
_BAR_AFTER_NAME = re.compile(r"^([^\s|]++) ++\|", re.MULTILINE)
_SECTION = re.compile(r"\[[^\]]+\]")
_EMPTY = ("<none>", "{", "[", "{}", "[]", "null", "~")


@dataclass(slots=True)
class _Line:
    number: int
    indent: int
    text: str
    opens_block: bool = False
    is_item: bool = False
    children: "list[_Line]" = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.children[-1].last if self.children else self.number


def recognises(lines: list[str]) -> bool:
    """`lines` are a sample's, blank ones too."""
    written = [line for line in lines if line.strip()]
    pairs = [found for line in written if (found := _PAIR.fullmatch(line.lstrip(" \t-")))]
    keys = Counter(found[1] or found[2] for found in pairs)
    is_one_label = bool(keys) and keys.most_common(3)[0][1] > 0.6 * len(written)  # As in `INFO: ...`.
    indented = sum(line[0] in " \t" for line in written)
    blocks = sum(not before.strip() and line[:1].strip() != "" for before, line in pairwise(lines))
    heads = sum(not before[:1].isspace() and line[:1].isspace() for before, line in pairwise(written))
    heads *= indented >= 0.5 * len(written)
    terse = sum(len(found[3]) < 60 for found in pairs)
    is_query_plan = any("  (cost=" in line for line in written)  # Its nodes are too long to be names.
    if is_one_label or is_query_plan or len(written) < 6:
        return False
    return terse >= 0.5 * len(written) or (
        indented >= 0.3 * len(written) and (blocks >= 3 or heads >= 8 or terse >= 0.25 * len(written))
    )


def is_expanded(text: str) -> bool:
    """Whether it is a query's answer with a line for each field, as `psql -x` prints it."""
    return _RECORD_RULE.search(text, 0, 500) is not None


def read(text: str, read_text: Callable[[str], Iterable[Records]]) -> Iterator[Records] | None:
    if is_expanded(text):
        text = _BAR_AFTER_NAME.sub(r"\1:", _RECORD_RULE.sub("", text))
    if text.count("\n") > _MOST_LINES or not (tops := _outline(text)):
        return None
    joint = "=" if text.count("=") > 2 * text.count(":") else ": "
    blocks = [_record(block) for block in _blocks(tops)]
    runs = nested.read(blocks if len(blocks) > 1 else blocks[0], LinedDocument(joint, read_text))
    return map(_as_settings, runs) if joint == "=" and _SECTION.fullmatch(tops[0].text) else runs


def _as_settings(records: Records) -> Records:
    """An INI file says what to do about failures, and reports none."""
    if isinstance(records, Rows):
        records.is_judged = False
    return records


def _names_end(text: str) -> int | None:
    """The column at which names end, if they are aligned to the right. Their indentation then means nothing."""
    pairs = list(_SPACED_NAME.finditer(text, 0, _JUDGED_CHARS))
    ends = Counter(len(found[0]) for found in pairs)
    end, count = max(ends.items(), key=lambda item: item[1], default=(0, 0))
    indents = {len(found[1]) for found in pairs if len(found[0]) == end}
    return end if count >= max(6, 0.9 * len(pairs)) and len(indents) > 1 else None


def _outline(text: str) -> list[_Line]:
    """The unindented lines, each with those under it."""
    stack = [root := _Line(0, -1, "")]
    after_blank, names_end = True, _names_end(text)
    for number, whole in numbered(text):
        whole = whole.expandtabs().rstrip()
        content = whole.lstrip()
        if not content or content == "---":
            after_blank = True
            continue
        indent = len(whole) - len(content)
        if names_end and (named := _SPACED_NAME.match(whole)) and named.end() == names_end:
            indent = 1
        if content.startswith("- ") and _PAIR.fullmatch(content[2:]):
            _attach(stack, _Line(number, indent + 1, "", is_item=True))
            indent, content = indent + 2, content[2:]
        elif content == "{":
            _attach(stack, _Line(number, indent, "", is_item=True))
            continue
        if not _NOTHING.fullmatch(content):
            _attach(
                stack,
                _Line(number, indent + content.startswith("- ") * (stack[-1].text.endswith(":")), content, after_blank),
            )
            after_blank = False
    return root.children


def _attach(stack: list[_Line], line: _Line) -> None:
    while stack[-1].indent >= line.indent or len(stack) > MOST_DEPTH // 2:
        stack.pop()
    stack[-1].children.append(line)
    stack.append(line)


def _blocks(tops: list[_Line]) -> list[list[_Line]]:
    """Cuts lines into records: at each line that starts with the records' first word, or else at blank lines."""
    if all(line.is_item for line in tops):
        return [line.children or [line] for line in tops]
    words = [line.text.split(" ", 1)[0].partition("=")[0] for line in tops]
    opening = Counter(word for word, line in zip(words, tops, strict=True) if line.opens_block)
    word, uses = max(opening.items(), key=lambda item: item[1], default=("", 0))
    if words.count(words[0]) > 1 and uses < 2 and _PAIR.fullmatch(tops[0].text):
        word, uses = words[0], words.count(words[0])
    headed = sum(bool(line.children) for line in tops) > 0.6 * len(tops) and not _PAIR.fullmatch(tops[0].text)
    if uses > 1 and uses >= 0.4 * opening.total() and not (headed and uses < opening.total()):
        is_title = not _PAIR.fullmatch(tops[words.index(word)].text)
        starts = [each == word or (is_title and line.opens_block) for each, line in zip(words, tops, strict=True)]
    elif opening.total() > 3 or headed:
        starts = [line.opens_block or (headed and bool(line.children)) for line in tops]
    else:
        return [tops]
    blocks: list[list[_Line]] = []
    for line, is_start in zip(tops, starts, strict=True):
        if is_start or not blocks:
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _record(lines: list[_Line]) -> Node:
    """One record's fields. A first line that is no `key: value` pair is its name."""
    head = lines[0]
    if head.text.endswith(":") and " " not in head.text and not head.children and lines[1:]:
        return _record(lines[1:])  # A label, such as `stdout:`.
    is_title = head.text.endswith(":") and ((len(lines) == 1 and bool(head.children)) or head.text.count(" ") >= 3)
    if _PAIR.fullmatch(head.text) and not is_title:
        return _object(lines)
    record = _object([*head.children, *lines[1:]] or [head])
    quoted = _QUOTED_NAME.fullmatch(head.text)
    name = quoted[1] if quoted else head.text.rstrip(":{* ")
    if not quoted and name.count(" ") > _NAME_WORDS and head.children:
        record["heading"], name = name, " ".join(name.split()[:2]).rstrip(":")
    named = node(head.number)
    named.last_line = lines[-1].last
    named.update({"name": name} if name and (head.children or lines[1:]) else {}, **record)
    return named


def _object(lines: list[_Line]) -> Node:
    made = node(lines[0].number)
    made.last_line = lines[-1].last
    text: list[_Line] = []
    for line in lines:
        pair = _PAIR.fullmatch(line.text)
        if line.is_item:
            add(made, "items", _object(line.children or [_Line(line.number, 0, "")]))
        elif pair and pair[3] and line.children and line.children[0].opens_block:
            add(made, pair[1] or pair[2], pair[3])  # Under the headers comes a body, as in a commit.
            text += list(_with_descendants(line))[1:]
        elif pair and (pair[3] or line.children or line.text.count(" ") < 3):
            add(made, pair[1] or pair[2], _value(line, pair[3]))
        elif cells := _TWO_CELLS.fullmatch(line.text):
            add(made, cells[1], "" if line is lines[0] and cells[0].istitle() and cells[2] != "False" else cells[2])
        elif any(_PAIR.fullmatch(child.text) for child in line.children):
            add(made, excerpt(line.text.rstrip(":{ "), 100), _object(line.children))
        else:
            text += _with_descendants(line)
    if text:
        made[""] = _passage(text)
    return made


def _value(line: _Line, spelled: str) -> Any:
    own = spelled.rstrip(",")
    own = own[1:-1] if len(own) > 1 and own[0] == own[-1] in "\"'" else "" if own in _EMPTY else own
    if not line.children:
        return own
    if _BLOCK_TEXT.fullmatch(own):
        return _passage(list(_with_descendants(line))[1:])
    if all(child.is_item for child in line.children) and not own:
        return [_object(child.children or [child]) for child in line.children]
    rest = [each.text for each in _with_descendants(line)][1:]
    is_open = own[:1] in ("'", '"') and own == spelled.rstrip(",")
    if is_open or (own and not any(_PAIR.fullmatch(text) or traces.is_frame(f" {text}") for text in rest)):
        is_wrapped = is_open or line.children[0].indent == line.indent + 2
        return (
            (" " if is_wrapped else "\n").join([spelled if is_open else own, *rest]).strip("'\"" if is_open else None)
        )
    inner = _object(line.children)
    if own:
        fields = list(inner.items())
        inner.clear()
        inner.update([(OWN, own), *fields])
    return inner


def _with_descendants(line: _Line) -> Iterator[_Line]:
    if line.text:
        yield line
    for child in line.children:
        yield from _with_descendants(child)


def _passage(lines: list[_Line]) -> str:
    """Blank where other lines stood between, so that each keeps its number."""
    if not lines:
        return ""
    texts = [""] * (lines[-1].number - lines[0].number + 1)
    for line in lines:
        texts[line.number - lines[0].number] = line.text
    return passage("\n".join(texts), lines[0].number)
