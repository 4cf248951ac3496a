"""Finds an identifier or a version in a claim that its sources lack."""

import re
from collections.abc import Sequence

from obsmem_processors.model.checks.evidence import Evidence, Grounds
from obsmem_processors.model.checks.likeness import stem

_TOKEN = re.compile(r"(?<![\w/])/?\w++(?>(?:[-./:@]|(?<=\d),(?=\d))\w++)*+", re.ASCII)
_AMOUNT = r"x?\d++(?>[.,]\d++)*+(?:[a-z]{1,7}|(?:[dhm]\d+)+[hms])?"
_PLAIN = re.compile(rf"{_AMOUNT}(?:-(?:{_AMOUNT}|[a-z]+))*|[a-z]+(?:-(?:19|20)\d\d)?|\d{{4}}-[\dt-]+z?")
_MARKED = re.compile(r"\d|_|@|^/|\w\w\.\w\w|/.+/|[a-z]{2}[A-Z]")
_VERSION = re.compile(r"v(\d+(?:\.\d+)*)|(?!\d{1,3}(?:\.\d{3})+\Z|\d\d?\.\d\d?\.\d{4}\Z)(\d+(?:\.\d+){2,})")
_NAMED_VERSION = re.compile(r"(?:[Vv]ersion|(?<=[\w,] )[A-Z][A-Za-z]+) (\d+\.\d\d?)(?![\d.]?\d| ?[%a-zA-Z]{1,3}\b)")
_STATUS_CLASS = re.compile(r"\b[1-5]xx\b")
_HYPHENATED = re.compile(r"\b[a-z]++(?:-[a-z]++)+")
_HASH = re.compile(r"[0-9a-f]{7,}")
_PARTS = re.compile(r"[-._/]")


def has_false_identifier(claim: str, grounds: Grounds) -> bool:
    named = [token.lower() for token in _TOKEN.findall(claim) if _is_identifier(token)]
    named += (f"v{version}" for version in _NAMED_VERSION.findall(claim))
    for token in named:
        if _is_held(token, grounds.cited):
            continue
        if not _is_held(token, grounds.whole) or _displaces(token, claim.lower(), grounds.cited):
            return True
    return any(_is_mistaken_name(token, claim.lower(), grounds) for token in _HYPHENATED.findall(claim.lower()))


def without_identifiers(claim: str) -> str:
    """The claim in lower case, with its identifiers taken out."""
    return _STATUS_CLASS.sub(
        " ", _TOKEN.sub(lambda found: " ; " if _is_identifier(found[0]) else found[0], claim).lower()
    )


def _is_identifier(token: str) -> bool:
    parts = re.split("[/:]", token.lower())
    if any(map(_VERSION.fullmatch, parts)):
        return True
    if not _MARKED.search(token):
        return False
    is_marked_by_case = re.search("[a-z]{2}[A-Z]", token) or token.startswith("/")
    return bool(is_marked_by_case) or not all(map(_PLAIN.fullmatch, parts))


def _is_held(token: str, sources: Sequence[Evidence]) -> bool:
    spellings = [token]
    if version := _VERSION.fullmatch(token):
        spellings = [f"{mark}{version[1] or version[2]}" for mark in ("v", "")]
    if any(source.holds(each) for each in spellings for source in sources):
        return True
    if _HASH.fullmatch(token):  # Which is known by its start.
        return any(re.search(rf"\b{token}", source.text) for source in sources)
    # The model may join what the source gives apart: `namespace/pod`, `image:tag`.
    parts = [part for part in re.split("[/:]", token) if part]
    return len(parts) > 1 and not token.startswith("/") and all(_is_held(part, sources) for part in parts)


def _displaces(token: str, claim: str, cited: Sequence[Evidence]) -> bool:
    """Whether the cited entries name others of its sort, such as other pods, and the claim names none of those."""
    rivals = [other for source in cited for other in source.read(_tokens_in) if _are_alike(token, other)]
    return bool(rivals) and not any(other.removeprefix("v") in claim for other in rivals)


def _are_alike(token: str, other: str) -> bool:
    if _VERSION.fullmatch(token):
        return bool(_VERSION.fullmatch(other)) and token.count(".") == other.count(".")
    parts, others = _PARTS.split(token), _PARTS.split(other)
    return len(parts) == len(others) > 1 and (parts[0] == others[0] or parts[-1] == others[-1])


def _is_mistaken_name(token: str, claim: str, grounds: Grounds) -> bool:
    """`orders-db` where the source has `billing-db`. With no such sibling it is taken for a word like "follow-up"."""
    parts = token.split("-")
    if all(any(re.search(rf"\b{stem(part)}", source.text) for source in grounds.cited) for part in parts):
        return False
    if all(_is_held(part, grounds.whole) for part in parts):
        return _is_held(token, grounds.whole) and _displaces(token, claim, grounds.cited)
    names = (
        name.split("-") for source in grounds.cited for name in _HYPHENATED.findall(source.text) if name not in claim
    )
    return any(name[0] == parts[0] or name[-1] == parts[-1] for name in names)


def _tokens_in(source: Evidence) -> set[str]:
    return {part for token in _TOKEN.findall(source.text) if not token.isalnum() for part in token.split(":")}
