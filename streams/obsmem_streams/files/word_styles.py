"""What Word draws but does not store as text: which paragraphs are headings, and the numbers of clauses."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from docx.oxml.ns import qn

_STYLE_DEPTH = 10
_BODY_LEVEL = 9
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def value_of(element: Any, *path: str) -> str | None:
    """Empty if the element is there without a value."""
    found = None if element is None else element.find("/".join(qn(f"w:{name}") for name in path))
    return None if found is None else str(found.get(qn("w:val"), ""))


class Styles:
    def __init__(self, styles: Any, numbering: Any) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._schemes = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def heading_level(self, paragraph: Any) -> int:
        """Zero for other text. A numbered clause may have a level too, so a long one is no heading."""
        if value_of(self._styles.get(value_of(paragraph, "pPr", "pStyle")), "name") == "Title":
            return 1
        level = int(self._inherited(paragraph, "outlineLvl") or _BODY_LEVEL)
        return level + 1 if level < _BODY_LEVEL and len(paragraph.text) < 150 else 0

    def label(self, paragraph: Any) -> str:
        """Such as `12.3` or `(b)`. Call it once for each paragraph, in order."""
        name, depth = (
            self._inherited(paragraph, "numPr", "numId"),
            int(self._inherited(paragraph, "numPr", "ilvl") or 0),
        )
        scheme = value_of(self._lists.get(name), "abstractNumId")
        levels, changes = (
            _by(self._schemes.get(scheme), "lvl", "ilvl"),
            _by(self._lists.get(name), "lvlOverride", "ilvl"),
        )
        levels |= {key: own for key, change in changes.items() if (own := change.find(qn("w:lvl"))) is not None}
        if (level := levels.get(str(depth))) is None:
            return ""
        counts = self._counts[scheme]
        restart = None if (name, depth) in self._begun else value_of(changes.get(str(depth)), "startOverride")
        self._begun.add((name, depth))
        counts[depth] = int(restart) if restart else counts.get(depth, _start(level) - 1) + 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if value_of(level, "numFmt") == "bullet":
            return "-"

        def number(place: re.Match[str]) -> str:
            own = levels.get(str(outer := int(place[1]) - 1))
            style = value_of(own, "numFmt") if value_of(level, "isLgl") is None else None
            return _numeral(counts.setdefault(outer, _start(own)), style or "decimal")

        return re.sub(r"%(\d)", number, value_of(level, "lvlText") or "")

    def _inherited(self, paragraph: Any, *path: str) -> str | None:
        return next(filter(None, (value_of(each, "pPr", *path) for each in self._with_styles(paragraph))), None)

    def _with_styles(self, paragraph: Any) -> Iterator[Any]:
        yield paragraph
        style = self._styles.get(value_of(paragraph, "pPr", "pStyle"))
        for _ in range(_STYLE_DEPTH):
            if style is None:
                return
            yield style
            style = self._styles.get(value_of(style, "basedOn"))


def _by(parent: Any, tag: str, key: str) -> dict[str | None, Any]:
    return {} if parent is None else {each.get(qn(f"w:{key}"), ""): each for each in parent.findall(qn(f"w:{tag}"))}


def _start(level: Any) -> int:
    return int(value_of(level, "start") or 0)


def _numeral(number: int, style: str) -> str:
    text = "" if style == "none" else f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter") and 0 < number < 1_000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman") and 0 < number < 400:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
