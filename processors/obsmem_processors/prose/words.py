"""Words, and how much each one tells."""

import math
import re
from functools import lru_cache

from obsmem_processors.tokens import encoding

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han, in which a pair stands in for a word.
_ASCII_WORD = re.compile(r"\w{1,40}(?:[-'./]\w{1,40}){0,8}", re.ASCII)
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]{{1,40}}(?:[-'./][^\W{UNSPACED}]{{1,40}}){{0,8}}")
_COMMON_RANK = math.log(1_000)
_RARE_RANK = math.log(60_000)


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


def words(text: str) -> list[str]:
    """The words of a text, in lower case. An identifier such as `api-7f9c` or `v1.4` is one word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=50_000)
def rarity(word: str) -> float:
    """From 0 for the commonest words to 1.

    A BPE vocabulary is in order of frequency, so a token's number is a measure of rarity in any language.
    """
    if word[-3:].isdigit():
        return 1.0
    first, *rest = encoding().encode_ordinary(" " + word.partition("'")[0])
    if rest:
        return 1.0
    return min(max((math.log(first + 1) - _COMMON_RANK) / (_RARE_RANK - _COMMON_RANK), 0.0), 1.0)


def shorten(text: str, max_chars: int) -> str:
    """The start of `text`, cut between words where it has any."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max_chars // 2, max_chars + 1)
    return text[: space if space > 0 else max_chars].rstrip(" ,;:…") + "…"
