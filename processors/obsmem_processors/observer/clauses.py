"""Cuts chat into clauses. A clause stays with its subject, its time, and whatever denies or limits it."""

import re
from collections.abc import Set

from obsmem_processors.prose.words import listed

_SUBJECT = r"(?=(?:I|it|we|they|he|she)\b)"
# It starts with a plain space, which the regex engine finds several times faster than a choice of starts.
_BREAK = re.compile(rf" (?:[-–—]{{1,2}} |(?<=[-–—;] )|(?:and|so) {_SUBJECT}|(?<=, )(?:{_SUBJECT}|(?=which )))")
_BINDS_CLAUSES = listed("""
    if unless whether until when whenever once provided assuming suppose supposing imagine pretend wish dreamt dreamed
    said says told claims claimed heard doubt deny denied true false maybe perhaps either case""")
_QUALIFIER = re.compile(
    r"(?:but |well,? |actually,? )?(?:not (?!only|to mention)|only (?:if|when|after|once|until|on|in|for|with)|unless"
    r"|except|provided|as long as|just kidding|kidding|or so|at least that)\b",
    re.IGNORECASE,
)
_CONTRAST = re.compile(r"(?:but|or|though|although|yet|however|never|no)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"(?:it|they|he|she|that|this|those|these)\b", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"(?:I|we|my|our)\b", re.IGNORECASE)
_LEAST_SPACES = 3
_PADDING = re.compile(
    r"(?:(?i:hey|hi|hello|wow|oh|yeah|yep|yup|well|thanks|haha|anyways?|by the way|btw|on another note|guess what"
    r"|honestly|aww?|whoa|congrats|thank you)(?: [A-Z][a-z]+)?[,!] "
    r"|(?i:and|plus|also),? |(?i:so)(?:,|(?= I\b)) )*(?=\w)"
)


def clauses(sentence: str, words: Set[str]) -> list[str]:
    """A condition or a quotation stays whole, and an opening such as "Last week," with what follows it."""
    if not _BINDS_CLAUSES.isdisjoint(words):
        return [sentence]
    found = []
    start = 0
    for joint in _BREAK.finditer(sentence):
        end = joint.end()
        stands_alone = end < len(sentence) and not (_QUALIFIER.match(sentence, end) or _CONTRAST.match(sentence, end))
        if stands_alone and sentence.count(" ", start, joint.start()) >= _LEAST_SPACES and not _is_open(sentence[:end]):
            found.append(sentence[start : joint.start()].rstrip(",;-–—"))
            start = end
    return [*found, sentence[start:]]


def qualifies(sentence: str) -> bool:
    """Whether a sentence limits the one before it, as "But only after the backup" does."""
    return _QUALIFIER.match(sentence) is not None


def leans_back(clause: str, *, within_sentence: bool) -> bool:
    """Whether a clause needs the one before it for its subject, as "it was great" does."""
    return not _OWN_SUBJECT.match(clause) if within_sentence else _PRONOUN.match(clause) is not None


def trimmed(clause: str) -> str:
    padding = _PADDING.match(clause)
    return clause[padding.end() if padding else 0 :].rstrip(".!") or clause


def _is_open(start: str) -> bool:
    """Within quotation marks or brackets."""
    return start.count('"') % 2 == 1 or start.count("(") > start.count(")") or start.count("“") > start.count("”")
