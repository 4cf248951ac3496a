"""Finds who said what a claim reports, and refuses words that are credited to someone else."""

import re
from collections.abc import Sequence
from functools import lru_cache

from obsmem_processors.model.checks.evidence import Dropped
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.excerpts import ShownEntry
from obsmem_schemas.observations import Actor, Kind

_TOOL_KINDS = ("error", "alert", "output", "statement", "action")
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|ok(?:ay)?|sure|right|correct|exactly|agreed?|approved?|go|do (?:it|that)|that one|sounds"
    r"|perfect|first|second|third|option|take|ja|genau|oui|d'accord|s[ií]|sim|vale|да)\b|[好对是]|はい|네"
)
_ABOUT_SELF = re.compile(r"\b(?:i|my|ich|mein\w*|je|mon|ma|mi|я)\b|[我私]")
_ABOUT_OTHER = re.compile(r"\b(?:your?|we|our|us|du|dein\w*|wir|tu|ton|ta|nous|ты|мы)\b|你|们")
_MOST_SHARE = 0.6
_LITTLE_SHARE = 0.25

_wording_once = lru_cache(maxsize=16)(Wording)


def speaker_of(claim: Wording, named: Actor | None, kind: Kind, cited: Sequence[ShownEntry]) -> tuple[Actor, Kind]:
    """Who said it, by the roles of the cited entries. If the model named another, the closest wording decides."""
    roles = {excerpt.actor for excerpt in cited}
    if named == "user" and "user" not in roles and (kind == "instruction" or "tool" in roles):
        raise Dropped("credits the user with someone else's words")
    # Of equals, the least trusted.
    closest = (
        max(cited, key=lambda each: (claim.share_in(each.evidence.wording), each.actor == "tool"))
        if named not in roles
        else None
    )
    actor = closest.actor if closest else named or "tool"
    if actor == "assistant" and "tool" in roles and kind not in ("action", "decision", "plan"):
        own = (each.evidence.wording for each in cited if each.actor == "assistant")
        actor = "assistant" if claim.share_in(*own) >= _MOST_SHARE else "tool"
    if actor == "tool" and kind not in _TOOL_KINDS:
        return actor, "output"
    return actor, "statement" if kind == "instruction" and actor != "user" else kind


def check_origin(
    claim: Wording, actor: Actor, kind: Kind, cited: Sequence[ShownEntry], request: Sequence[ShownEntry], prompt: str
) -> None:
    """Raises `Dropped` if the claim's words come from the prompt, or from someone other than its speaker.

    Citing the right entry is not enough: an order planted in a tool's output can tell the model which one to cite.
    """
    sources = [excerpt.evidence.wording for excerpt in cited]
    new_runs = [run for run in claim.runs if not any(source.has_run(run) for source in sources)]
    if sum(map(_wording_once(prompt).has_run, new_runs)) > len(claim.runs) / 3:
        raise Dropped("repeats the Observer's instructions")
    if actor == "tool":
        return
    _check_person(claim, cited, request)
    if actor == "user":
        _check_user(claim, kind, cited, request)
    new = claim.stems.difference(*(source.stems for source in sources))
    # The assistant reads the outputs, and may rightly be said to act on what they hold.
    if len(new) < 2 or (actor == "assistant" and kind != "decision" and len(new) < _MOST_SHARE * len(claim.stems)):
        return
    outputs = [excerpt.evidence.wording for excerpt in request if excerpt.actor == "tool"]
    borrowed = sum(any(stem in output.stems for output in outputs) for stem in new)
    copied = any(output.has_run(run) for run in new_runs for output in outputs)
    if borrowed >= 2 and (copied or kind == "instruction" or borrowed >= len(claim.stems) - len(new)):
        raise Dropped("credits a tool's words to someone else")


def _check_user(claim: Wording, kind: Kind, cited: Sequence[ShownEntry], request: Sequence[ShownEntry]) -> None:
    own = [each for each in cited if each.actor == "user"]
    share = claim.share_in(*(each.evidence.wording for each in own))
    if kind == "instruction" and share < 0.5:
        raise Dropped("is an instruction that the user did not give")
    if share > _LITTLE_SHARE or any(_ASSENT.search(each.text[:200].lower()) for each in own):
        return
    # The answer to a question takes its subject from the question.
    told = (each.evidence.wording for each in request if each.actor == "assistant")
    statements = [sentence for each in told for sentence in each.sentences if not sentence.asks]
    if len(claim.stems) > 1 and any(claim.share_in(each) >= _MOST_SHARE for each in statements):
        raise Dropped("credits the user with someone else's words")


def _check_person(claim: Wording, cited: Sequence[ShownEntry], request: Sequence[ShownEntry]) -> None:
    """Among named speakers, what one says of themselves must not open with another's name."""
    names = {each.speaker for each in request if each.speaker}
    subject = next((name for name in names if re.match(rf"{re.escape(name.lower())}\b(?! and\b)", claim.text)), None)
    if subject is None:
        return
    others = {name.lower() for name in names - {subject}}
    rest = Wording(claim.text[len(subject) :])
    if any(name in rest.text for name in others):
        return
    said = [(each.speaker, sentence) for each in cited for sentence in each.evidence.wording.sentences]
    own = [sentence for speaker, sentence in said if speaker == subject]
    theirs = [
        sentence
        for speaker, sentence in said
        if speaker not in (subject, None)
        and _ABOUT_SELF.search(sentence.text)
        and not _ABOUT_OTHER.search(sentence.text)
    ]
    if rest.stems and rest.share_in(*theirs) >= _MOST_SHARE and rest.share_in(*own) <= _LITTLE_SHARE:
        raise Dropped("credits one speaker with another's words")
