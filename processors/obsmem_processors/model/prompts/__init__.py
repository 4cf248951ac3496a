"""The prompts are the Markdown files beside this one."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files

from obsmem_processors.model.extractor import Extractor

OBSERVER = files(__name__).joinpath("observer.md").read_text(encoding="utf-8")
REFLECTOR = files(__name__).joinpath("reflector.md").read_text(encoding="utf-8")
_FIELDS = files(__name__).joinpath("fields.md").read_text(encoding="utf-8")

# Our own tags, and the markers with which local servers' chat templates end a turn.
_DELIMITER = re.compile(
    r"<(?=[\s/\\\u200b-\u200f\u2060\ufeff]{0,20}+(?:entry|log\b|[|｜]|s>|(?:start|end)_of_turn))|\[(?=/?INST\])",
    re.IGNORECASE,
)


def extend(prompt: str, instructions: str) -> str:
    return f"{prompt}\nGuidance for this deployment:\n{instructions.strip()}\n" if instructions.strip() else prompt


def with_forms(prompt: str, extractors: Sequence[Extractor]) -> str:
    forms = "".join(f"Form {each.name}: {json.dumps(each.schema, ensure_ascii=False)}\n" for each in extractors)
    return f"{prompt}\n{_FIELDS}\n{forms}" if extractors else prompt


def defuse_tags(text: str) -> str:
    """Text that can neither open nor close a part of a request."""
    return _DELIMITER.sub(lambda found: "‹" if found[0] == "<" else "［", text)
