"""XML: an element is an object of its attributes and children."""

import re
from collections.abc import Callable, Iterable, Iterator
from xml.parsers import expat

from obsmem_processors.digest.readers import nested
from obsmem_processors.digest.readers.by_line import LinedDocument, add, node, passage
from obsmem_processors.digest.readers.flattening import MOST_DEPTH, OWN
from obsmem_processors.digest.records import Records

_MOST_TAGS = 1_500_000
_START = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE |[A-Za-z][\w:.-]*(?:\s+[\w:.-]+=|\s*>\s*<))")


def recognises(sample: str) -> bool:
    return bool(_START.match(sample))


def read(text: str, read_text: Callable[[str], Iterable[Records]]) -> Iterator[Records] | None:
    """None if it is malformed, too deep or too dense, or declares entities, which can grow without bound."""
    if text.count("<") > _MOST_TAGS or "<!ENTITY" in text:
        return None
    parser = expat.ParserCreate()
    first_line = text.count("\n", 0, text.find("<"))
    stack = [node(1)]
    words: list[list[str]] = [[]]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MOST_DEPTH:
            raise expat.ExpatError("nested too deep")
        stack.append(element := node(first_line + parser.CurrentLineNumber))
        element.update(attributes)
        words.append([])

    def end(tag: str) -> None:
        element, own = stack.pop(), "".join(words.pop())
        element.last_line = first_line + parser.CurrentLineNumber
        value = passage(own, element.last_line - own.count("\n")) if own.strip() else "" if element else "true"
        if element and value:
            element[OWN] = value
        add(stack[-1], tag.rpartition(":")[2], element or value)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda data: words[-1].append(data)
    parser.buffer_text = True
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError):
        return None
    root = next(iter(stack[0].values()))
    return nested.read(root if isinstance(root, dict) else stack[0], LinedDocument("=", read_text))
