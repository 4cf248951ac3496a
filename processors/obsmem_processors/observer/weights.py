"""Weighs a message's passages by what they do and who said them."""

from collections.abc import Sequence

from obsmem_processors.observer import salience
from obsmem_processors.observer.acts import BRIEF_CHARS, Act
from obsmem_processors.observer.passages import Passage, Setting
from obsmem_schemas.observations import LASTING

_LASTING_WEIGHT = {"instruction": 8.0, "decision": 4.0}
_OPINION_WEIGHT = 3.0


def weigh(passage: Passage, act: Act, setting: Setting, *, code: bool) -> None:
    if act.idle:
        passage.weight = 0.0
    elif act.kind in LASTING:
        passage.weight, passage.base = _LASTING_WEIGHT[act.kind], 1.0 + _base(passage, setting)
    elif act.marks or (act.proposes and setting == "work"):
        passage.weight, passage.base = _OPINION_WEIGHT, 1.0 + _base(passage, setting)
    else:
        passage.weight, passage.base = plain_weight(passage, setting) * (0.4 if code else 1.0), _base(passage, setting)


def plain_weight(passage: Passage, setting: Setting) -> float:
    entry = passage.utterance.entry
    if setting == "work":
        if entry.role == "user":
            brief = 3.0 if len(entry.content) <= BRIEF_CHARS else 1.0
            return brief * (2.0 if passage.kind == "request" else 1.2)
        if passage.text.endswith("!") and len(passage.words) < 5:
            return 0.0
        return 0.4 if passage.kind == "plan" and entry.tool_calls else 1.0
    # A long answer can be written again; what the user told can't.
    weight = 0.4 if entry.role == "assistant" and len(entry.content) > BRIEF_CHARS else 1.0
    if passage.kind == "request" and entry.role == "user" and not passage.text.endswith("?"):
        return 2.0 * weight
    return weight * salience.in_chat(passage.text, passage.words)


def _base(passage: Passage, setting: Setting) -> float:
    """What a passage is worth without new words. At work, a bare "yes" or a single "not" may be what matters."""
    if setting != "work":
        return 0.1 if setting == "tiny" else 0.0
    entry = passage.utterance.entry
    if entry.role == "user" and len(entry.content) <= BRIEF_CHARS:
        return 0.3 * len(passage.words) + 0.1
    return 0.0 if passage.kind == "plan" else 0.03 * len(passage.words)


def take_along(section: Sequence[Passage], acts: Sequence[Act], *, whole: bool) -> None:
    """Gives an instruction's or a decision's kind to its context: its items, the next sentence, or a `whole` section.

    A guess or a proposal beside it stays apart, unless it is an item of the same report.
    """
    if len(section) == 1:
        return
    lasting = [act for act in acts if act.kind in LASTING]
    if not lasting and whole:
        return
    kind = next((kind for kind in LASTING if any(act.kind == kind for act in lasting)), None)
    valid_until = lasting[0].valid_until if lasting else None
    for position, (passage, act) in enumerate(zip(section, acts, strict=True)):
        above = passage.under
        if act.kind in LASTING:
            valid_until = act.valid_until
        elif above and above.qualified and above.apart:
            passage.apart = True
        elif kind is None:
            passage.apart = bool(act.marks) and not above
        elif act.idle or passage.text.endswith(("?", "？")) or ((act.marks or act.proposes) and not _is_item(passage)):
            passage.apart = True
        else:
            passage.valid_until = valid_until
            follows = above.kind in LASTING if above else position and acts[position - 1].kind in LASTING
            if whole or follows or act.proposes:
                # A diagnosis is worth little without its fix.
                share, base = (1.0, 2.0) if act.proposes else (0.5, 0.5)
                passage.kind, passage.weight, passage.marks = kind, share * _LASTING_WEIGHT[kind], ()
                passage.base += base


def _is_item(passage: Passage) -> bool:
    return bool(passage.under or passage.opens) or ":" in passage.text[:20]
