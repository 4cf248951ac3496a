"""What people and agents say: which lines only repeat the log, and which make earlier ones out of date."""

import re
from collections.abc import Iterable
from functools import lru_cache

from obsmem_processors.episodes import EPISODE_GAP
from obsmem_processors.prose.words import rarity, words
from obsmem_processors.subjects.lifting import lifted
from obsmem_schemas.observations import Observation

_COMPARED = 200
_EXTRA_WORDS = 5
_LEAST_CONTAINED_WORDS = 4
_TURNING = re.compile(r"\d|n't|\b(?:no|not|never|longer|again|now|but|until|if|was|were|wrong|false)\b")
_EVENTS = frozenset({"change", "helped", "no_help", "note", "correction"})
_LEAST_CHARS = 16


def may_supersede(new: Observation, old: Observation) -> bool:
    """Only a user takes back what a user said, and a tool's words take back nobody's."""
    return new.actor == "user" or old.actor in ("tool", new.actor)


class Statements:
    """The current lines of a log that have no subject."""

    def __init__(self, lines: Iterable[Observation]) -> None:
        self._lines = [(_plain(line.text), line) for line in lines]

    def add(self, new: Observation) -> None:
        if new.supersedes:
            self._lines = [(text, old) for text, old in self._lines if old.id not in new.supersedes]
        self._lines.append((_plain(new.text), new))

    def hold(self, new: Observation) -> bool:
        """Whether a line of the log says this already, and no later line has said anything else on the matter."""
        text = _plain(new.text)
        # A second restart is another event, and a second "yes" answers another question.
        if new.supersedes or _EVENTS.intersection(new.marks) or (len(text) < _LEAST_CHARS and not topic_of(text)):
            return False
        # An agent often says again, in a few more or fewer words, what it has read in its memory.
        loose = len(self._lines) - _COMPARED * (new.actor == "assistant")
        alike = [
            n
            for n, (held, _) in enumerate(self._lines)
            if held == text or (n >= loose and (held in text or text in held))
        ]
        last = next((n for n in reversed(alike) if _repeats(new, self._lines[n][1])), None)
        if last is None:
            return False
        topic = topic_of(new.text)
        return not topic or all(2 * len(topic & topic_of(old.text)) < len(topic) for _, old in self._lines[last + 1 :])

    def outdated_by(self, new: Observation) -> list[str]:
        """The guesses that a conclusion ends, or the conclusion or orders that a correction or a permission ends."""
        ended = self._lifted_by(new)
        is_correction = "correction" in new.marks
        if ended or (ended is not None and new.kind == "instruction"):
            return ended
        if not is_correction and "conclusion" not in new.marks:
            return []
        lines = self._lines if is_correction else self._lines[-_COMPARED:]
        earlier = [old for _, old in lines if (is_correction or old.marks) and may_supersede(new, old)]
        rules = [old.id for old in earlier if is_correction and ended is None and _is_rule(old) and _takes_up(new, old)]
        if rules or new.kind == "instruction":
            return rules
        episode = [old for old in earlier if old.thread == new.thread and abs(new.time - old.time) <= EPISODE_GAP]
        # What was said before a fix that helped belongs to an earlier incident.
        start = max((n for n, old in enumerate(episode) if "helped" in old.marks), default=-1) + 1
        others = [old for old in episode[start:] if old.sources != new.sources]
        outdated = [old.id for old in others if "guess" in old.marks and old.kind != "instruction"]
        if is_correction and not outdated:
            outdated = [old.id for old in others if "conclusion" in old.marks][-1:]
        return outdated

    def _lifted_by(self, new: Observation) -> list[str] | None:
        if new.actor != "user" or lifted(new.text, {}) is None:
            return None
        orders = (old for _, old in self._lines if _is_rule(old) and old.sources != new.sources)
        return lifted(new.text, {old.id: old.text for old in orders if (old.valid_until or new.time) >= new.time})


def _is_rule(line: Observation) -> bool:
    return line.kind == "instruction" or (line.kind == "decision" and not line.marks)


def _repeats(new: Observation, old: Observation) -> bool:
    """`old` has the same words, or one of the two has those of the other."""
    if (new.refers_to, new.period, new.valid_until) != (old.refers_to, old.period, old.valid_until):
        return False
    if ("guess" in new.marks) != ("guess" in old.marks):
        return False
    text, held = _plain(new.text), _plain(old.text)
    if text == held:
        return new.actor == "assistant" or (new.actor, new.source) == (old.actor, old.source)
    shorter, longer = sorted((text, held), key=len)
    rest = longer.replace(shorter, " ", 1)
    is_bare = longer == held or len(rest.split()) <= _EXTRA_WORDS
    return shorter.count(" ") > _LEAST_CONTAINED_WORDS and is_bare and not _TURNING.search(rest)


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
