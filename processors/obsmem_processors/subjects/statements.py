"""What people and agents say: which lines only repeat the log, and which make earlier ones out of date."""

import re
from collections.abc import Sequence
from functools import lru_cache

from obsmem_processors.episodes import EPISODE_GAP
from obsmem_processors.prose.words import rarity, words
from obsmem_schemas.observations import LASTING, Observation

_COMPARED = 400
_EXTRA_WORDS = 5
_LEAST_CONTAINED_WORDS = 4
_TURNING = re.compile(r"\d|n't|\b(?:no|not|never|longer|again|now|but|until|if|was|were|wrong|false)\b")
_EVENTS = frozenset({"change", "helped", "no_help", "note", "correction"})
_LEAST_CHARS = 16


def may_supersede(new: Observation, old: Observation) -> bool:
    """Only a user takes back what a user said, and a tool's words take back nobody's."""
    return new.actor == "user" or old.actor in ("tool", new.actor)


def is_held(new: Observation, log: Sequence[Observation]) -> bool:
    """Whether the log, which is without what is out of date, says this and has said nothing else on it since."""
    text, topic = _plain(new.text), topic_of(new.text)
    # A second restart is another event, and a second "yes" answers another question.
    if new.supersedes or _EVENTS.intersection(new.marks) or (len(text) < _LEAST_CHARS and not topic):
        return False
    for old in reversed(log[-_COMPARED:]):
        if _repeats(new, text, old):
            return not new.marks or new.time - old.time <= EPISODE_GAP or "conclusion" in new.marks
        if topic and 2 * len(topic & topic_of(old.text)) >= len(topic):
            return False
    return any(old.kind in LASTING and _repeats(new, text, old) for old in log[:-_COMPARED])


def outdated_by(new: Observation, log: Sequence[Observation]) -> list[str]:
    """The guesses that a conclusion ends, the conclusion that a correction ends, or the orders that one replaces."""
    is_correction = "correction" in new.marks
    if not is_correction and "conclusion" not in new.marks:
        return []
    earlier = [old for old in log if may_supersede(new, old) and "note" not in old.marks]
    rules = [old.id for old in earlier if is_correction and _is_rule(old) and _takes_up(new, old)]
    if rules or new.kind == "instruction":
        return rules
    episode = [old for old in earlier if old.thread == new.thread and abs(new.time - old.time) <= EPISODE_GAP]
    # What came before a fix that helped was another matter.
    start = max((n for n, old in enumerate(episode) if "helped" in old.marks), default=-1) + 1
    others = [old for old in episode[start:] if old.sources != new.sources]
    outdated = [old.id for old in others if "guess" in old.marks and old.kind != "instruction"]
    if is_correction and not outdated:
        outdated = [old.id for old in others if "conclusion" in old.marks][-1:]
    return outdated


def _is_rule(line: Observation) -> bool:
    return line.kind == "instruction" or (line.kind == "decision" and not line.marks)


def _repeats(new: Observation, text: str, old: Observation) -> bool:
    if (new.refers_to, new.period, new.valid_until) != (old.refers_to, old.period, old.valid_until):
        return False
    if new.actor != "assistant":
        return (new.actor, new.source, text) == (old.actor, old.source, _plain(old.text))
    # An agent often says again what it has read in its memory.
    held = _plain(old.text)
    shorter, longer = sorted((text, held), key=len)
    if shorter == longer:
        return True
    if shorter.count(" ") <= _LEAST_CONTAINED_WORDS or shorter not in longer:
        return False
    rest = longer.replace(shorter, " ", 1)
    return not _TURNING.search(rest) and (longer is held or len(rest.split()) <= _EXTRA_WORDS)


def _takes_up(new: Observation, old: Observation) -> bool:
    """Whether it is about the same thing: most of the telling words, and every name, are in it."""
    topic, new_topic = topic_of(old.text), topic_of(new.text)
    names = {word for word in topic if not word.isalpha() and "'" not in word}
    return old.sources != new.sources and 3 * len(topic & new_topic) >= 2 * len(topic) > 0 and names <= new_topic


@lru_cache(maxsize=8_192)
def _plain(text: str) -> str:
    return f" {' '.join(words(text)) or text} "


@lru_cache(maxsize=8_192)
def topic_of(text: str) -> frozenset[str]:
    return frozenset(word for word in words(text) if rarity(word) > 0.2)
