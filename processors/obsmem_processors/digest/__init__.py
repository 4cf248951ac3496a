"""Reduces one tool output to what an engineer would want from it, without a model."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.entries import Finding

_ERROR = re.compile(r"error|fatal|fail|exception|panic|denied|refused", re.IGNORECASE)
_digesters: dict[str, Callable[[str, int], str]] = {}


@dataclass(frozen=True)
class Digest:
    text: str
    tokens: int
    raw_tokens: int
    shape: str
    findings: tuple[Finding, ...]


def register_digester(tool: str, fn: Callable[[str, int], str]) -> None:
    _digesters[tool] = fn


def shape_of(text: str) -> str:
    head = text[:4000]
    if head.lstrip().startswith(("{", '["', "[{", "[\n")):
        return "json"
    if len(re.findall(r"(?m)^\s*(?:def|class|import|return|func|const) ", head)) > 3:
        return "code"
    return "prose" if len(re.findall(r"\d", head)) < len(head) / 30 else "log"


def is_document(text: str) -> bool:
    return shape_of(text) in ("prose", "code")


def findings(text: str, *, tool: str | None = None) -> list[Finding]:
    kinds: dict[bytes, list[int]] = {}
    for index, key in enumerate(text.encode(errors="replace").translate(None, b"0123456789").split(b"\n")):
        if key.strip():
            kinds.setdefault(key, []).append(index)
    lines = text.split("\n")
    found = []
    for places in kinds.values():
        line = lines[places[0]].strip()[:400]
        error = bool(_ERROR.search(line))
        rank = 0.6 * error + 0.35 / len(places)
        found.append(Finding(text=line, rank=rank, line=places[0] + 1, count=len(places), error=error))
    return sorted(found, key=lambda finding: -finding.rank)


def digest(text: str, budget: int | None = None, *, tool: str | None = None, raw_tokens: int | None = None) -> Digest:
    raw_tokens = count_tokens(text) if raw_tokens is None else raw_tokens
    budget = min(8000, max(200, raw_tokens // 5)) if budget is None else budget
    found = findings(text)
    if raw_tokens <= budget:
        return Digest(text, raw_tokens, raw_tokens, shape_of(text), tuple(found))
    kept, left = [], budget
    for finding in found[:1000]:
        if (cost := count_tokens(finding.text) + 9) <= left:
            kept.append(finding)
            left -= cost
    body = "\n".join(f"L{f.line} x{f.count} {f.text}" for f in sorted(kept, key=lambda f: f.line))
    body = clip(_digesters[tool](text, budget) if tool in _digesters else body, budget)
    return Digest(body, count_tokens(body), raw_tokens, shape_of(text), tuple(kept))
