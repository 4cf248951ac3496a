"""Turns numbers that are spelt out into digits. The words come from Unicode's CLDR."""

import re
from functools import cache

from obsmem_processors.model.checks.languages import LANGUAGES

_SCALES = {"hundred": 100, "thousand": 1_000, "hundert": 100, "tausend": 1_000, "cents": 100, "тысячи": 1_000}
_SCALES |= {"тысяч": 1_000, "mila": 1_000}
_LOOSE: dict[str, float] = {"a": 1, "an": 1, "single": 1, "no": 0, "none": 0, "both": 2, "pair": 2, "twins": 2}
_LOOSE |= {"twice": 2, "dozen": 12, "beide": 2, "half": 0.5, "halbe": 0.5, "demi": 0.5, "media": 0.5}
"""A source may mean a number by these, but a claim is not held to one."""
_IDIOMS = {"half an": "0.5", "half a": "0.5", "a dozen": "12", "half a dozen": "6", "a decade": "10 years"}
_IDIOMS |= {"a fortnight": "2 weeks", "a quarter of an": "0.25", "anderthalb": "1.5", "eineinhalb": "1.5", "半": "0.5"}
_DOZENS = re.compile(r"\b(two|three|four|five|six) dozen\b")
_AND_A_PART = re.compile(r"(\d+)( [a-z]+)? and 1 (0\.5|quarter)\b")
_IDIOM = re.compile("|".join(rf"(?<![a-z]){each}(?![a-z])" for each in sorted(_IDIOMS, key=len, reverse=True)))
_LINKS = ("and", "und", "et", "y", "e")
_WORD = re.compile(r"(?<![^\W\u3040-\u9fff])[^\W\d_\u3040-\u9fff]+(?![^\W\u3040-\u9fff])")
_COMPOUND = re.compile(r"(?<=[a-zäöüß])(?=hundert|tausend)|(?:(?<=hundert)|(?<=tausend))(?=[a-zäöüß])")
_HAN_DIGITS = dict(zip("零〇一二两兩三四五六七八九", (0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1_000, "万": 10_000, "亿": 10**8, "億": 10**8}
_HAN = rf"(?<![\d周期拜])[{''.join(_HAN_DIGITS)}十][{''.join(_HAN_DIGITS)}{''.join(_HAN_SCALES)}]*"
_HAN_COUNTED = rf"(?!一[^十百千万]){_HAN}(?=[个個只次年天月日号周人岁歳台件本条张位名元円块匹回秒]|小时|分钟)"


def in_digits(text: str) -> str:
    """Whatever may be a number in lower-case text of any language."""
    text = _IDIOM.sub(lambda found: _IDIOMS[found[0]], text)
    text = _DOZENS.sub(lambda found: f"{_all_numbers()[found[1]] * 12:g}", text)
    text = _replace(text, _all_numbers(), _HAN)
    return _AND_A_PART.sub(lambda found: f"{found[1]}.{25 if found[3] == 'quarter' else 5}{found[2] or ''}", text)


def claimed_in_digits(text: str, language: str) -> str:
    """Only what is surely a number: "due" is one in Italian, and "one" is often a pronoun."""
    numbers = {word: value for word, value in _numbers(language, ordinals=False).items() if value > 1}
    return _replace(
        text, numbers | {"twice": 2} | ({"one": 1} if re.search(r"ty.one|one (?:hun|tho)", text) else {}), _HAN_COUNTED
    )


def _replace(text: str, numbers: dict[str, float], han: str) -> str:
    if not text.isascii():
        text = re.sub(han, lambda found: _han_number(found[0]), text)
    text = text.replace("quatre-vingt", "quatrevingt")
    if "hundert" in text or "tausend" in text:
        text = _COMPOUND.sub(" ", text)
    runs: list[tuple[int, int, list[float]]] = []
    for word in _WORD.finditer(text):
        if (value := numbers.get(word[0])) is None:
            continue
        start, end, values = runs[-1] if runs else (0, 0, [])
        if values and _continues(values[-1], value, text[end : word.start()]):
            runs[-1] = start, word.end(), [*values, value]
        elif not (value >= 100 and text[max(0, word.start() - 2) : word.start()].strip().isdigit()):  # "3 thousand"
            runs.append((*word.span(), [value]))
    pieces: list[str] = []
    position = 0
    for start, end, values in runs:
        pieces += text[position:start], f"{_total(values):.12g}"
        position = end
    return "".join([*pieces, text[position:]])


def _continues(last: float, value: float, between: str) -> bool:
    """Whether a word goes on with the number before it, as in "twenty-one", but not in "two three"."""
    if "\n" in between or between.strip(" -") not in ("", *_LINKS):
        return False
    if value in (100, 1_000) and 0 < last < value:
        return not between.strip(" -")
    if (last, between) == (10, "-"):  # "dix-sept"
        return 7 <= value <= 9
    return last >= 20 and last % 10 == 0 and 0 < value < (20 if last in (60, 80) else 10 if last < 100 else last)


def _total(values: list[float], scales: tuple[int, ...] = (1_000, 100)) -> float:
    for scale in scales:
        if scale in values:
            at = values.index(scale)
            return (_total(values[:at], scales) or 1) * scale + _total(values[at + 1 :], scales)
    return sum(values)


def _han_number(numeral: str) -> str:
    if len(numeral) > 20 or _HAN_SCALES.keys().isdisjoint(numeral):  # Read digit by digit, as a year is.
        return "".join(str(_HAN_DIGITS.get(each, each)) for each in numeral)
    values: list[float] = [(_HAN_DIGITS | _HAN_SCALES)[each] for each in numeral]
    return f"{_total(values, (10**8, 10_000, 1_000, 100, 10)):.12g}"


@cache
def _all_numbers() -> dict[str, float]:
    spaced = (language for language in reversed(LANGUAGES) if language not in ("ja", "zh"))
    numbers = {word: value for language in spaced for word, value in _numbers(language, ordinals=True).items()}
    return numbers | _LOOSE | {"once": 1}


@cache
def _numbers(language: str, *, ordinals: bool) -> dict[str, float]:
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)
    numbers: dict[str, float] = {word: value for word, value in _SCALES.items() if word != "cents" or language == "fr"}
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL) if ordinals else (FormatPurpose.CARDINAL,):
        for value in (*range(100), *range(100, 1_001, 100)) if purpose is FormatPurpose.CARDINAL else range(1, 32):
            for rules, word in engine.format_number(value, purpose).text_by_ruleset.items():
                # Korean's numerals from Chinese are single syllables, which mostly mean something else.
                if word.isalpha() and (language != "ko" or "native" in rules) and word != "second":
                    numbers.setdefault(word.lower(), value)
    return numbers | ({"quatrevingt": 80, "quatrevingts": 80} if language == "fr" else {})
