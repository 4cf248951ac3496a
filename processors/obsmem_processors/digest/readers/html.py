"""Web pages: the text without scripts, as paragraphs of prose.

It reads tags itself because it needs each block's source line and its share of links, in bounded memory.
"""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain, islice

from obsmem_processors.digest.records import Prose
from obsmem_processors.prose import Paragraph

_HTML = re.compile(
    r"(?is)\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)?"
    r"<(?:!doctype html|html|head|body|div|article|main|section|table|p|h1|meta|script)\b"
)
_TAG = re.compile(r"""<!--|<(/?)([a-zA-Z][\w:-]*+)(?>[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+>|<[!?][^<>]*+>""")
_HIDDEN_ENDS = {
    name: re.compile(rf"</{name}\s*>", re.IGNORECASE) for name in ("script", "style", "svg", "template", "select")
} | {"": re.compile("-->")}
_FURNITURE = frozenset(["nav", "footer", "aside", "button", "noscript"])
_HEADINGS = frozenset(["title", "h1", "h2", "h3", "h4"])
_INLINE = frozenset(["a", "abbr", "b", "cite", "code", "em", "font", "i", "img", "mark", "q", "s", "small", "span"]) | {
    *("strong", "sub", "sup", "td", "th", "time", "u")
}
_MAX_BLOCK_PARTS = 1_000


def recognises(sample: str) -> bool:
    return bool(_HTML.match(sample))


def read(text: str) -> list[Prose] | None:
    """None if the page yields no text."""
    blocks = _blocks(text)
    if not (first := list(islice(blocks, 1))):
        return None
    return [Prose(chain(first, blocks))]


def _blocks(text: str) -> Iterator[Paragraph]:
    parts: list[str] = []
    line = 1
    counted = start = linked_chars = furniture = 0
    linked = heading = False
    for position, data, name, closes in _tags(text):
        if data.strip():
            start = start if parts else position + len(data) - len(data.lstrip())
            parts.append(data)
            linked_chars += len(data.strip()) if linked else 0
        elif parts and data:
            parts.append(" ")
        if name == "a":
            linked = not closes
        elif name in ("td", "th") and parts and not closes:
            parts.append(" | ")
        if name in _INLINE and len(parts) < _MAX_BLOCK_PARTS:
            continue
        if block := " ".join(unescape("".join(parts)).split()):
            line, counted = line + text.count("\n", counted, start), start
            aside = furniture > 0 or linked_chars > len(block) / 2
            weight = 0.2 if aside else 1.0 if heading or len(block) > 60 else 0.6
            yield Paragraph(line, block, heading, weight)
        parts, linked_chars, heading = [], 0, name in _HEADINGS and not closes
        if name in _FURNITURE:
            furniture = max(0, furniture + (-1 if closes else 1))


def _tags(text: str) -> Iterator[tuple[int, str, str, bool]]:
    """Each run of text with its position, and the name of the tag after it and whether that closes."""
    position = 0
    unclosed: set[str] = set()
    while tag := _TAG.search(text, position):
        name = (tag[2] or "").lower()
        yield position, text[position : tag.start()], name or "span", bool(tag[1])
        position = tag.end()
        if name in _HIDDEN_ENDS and name not in unclosed and not tag[1] and (name or tag[0] == "<!--"):
            if end := _HIDDEN_ENDS[name].search(text, position):
                position = end.end()
            else:
                unclosed.add(name)
    yield position, text[position:], "", False
