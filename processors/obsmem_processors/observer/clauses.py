"""Chat is kept by the clause, without greetings or the "I" that a line's speaker stands for."""

import re
from collections.abc import Set

_SUBJECT = r"(?=(?:I|it|we|they|he|she)\b)"
# It starts with a plain space, which the regex engine finds several times faster than a choice of starts.
_BREAK = re.compile(rf" (?:[-–—]{{1,2}} |(?<=[-–—;] )|(?:and|so) {_SUBJECT}|(?<=, ){_SUBJECT})")
_BINDS_CLAUSES = frozenset({"if", "unless", "whether", "until", "when", "said", "says"})
_LEAST_SPACES = 3
_PADDING = re.compile(
    r"(?:(?i:hey|hi|hello|wow|oh|yeah|yep|yup|well|thanks|haha|anyway|by the way|btw)(?: [A-Z][a-z]+)?[,!] "
    r"|(?i:and|so|plus|also|lately),? )*"
    r"(?:I(?:['’](?:ve|m))?(?: been)? |(?i:it['’]s|it was|that['’]s) )?(?=\w)"
)


def clauses(sentence: str, words: Set[str]) -> list[str]:
    """A condition or a quotation stays whole, and an opening such as "Last week," with what follows it."""
    if not _BINDS_CLAUSES.isdisjoint(words):
        return [sentence]
    found = []
    start = 0
    for joint in _BREAK.finditer(sentence):
        if sentence.count(" ", start, joint.start()) >= _LEAST_SPACES and joint.end() < len(sentence):
            found.append(sentence[start : joint.start()].rstrip(",;-–—"))
            start = joint.end()
    return [*found, sentence[start:]]


def trimmed(clause: str) -> str:
    padding = _PADDING.match(clause)
    return clause[padding.end() if padding else 0 :].rstrip(".!") or clause
