"""Reads a job's messages as passages, each tied to those that it makes no sense without."""

from collections.abc import Sequence
from functools import partial

from obsmem_processors.observer import manners, salience
from obsmem_processors.observer.acts import BRIEF_CHARS, STATEMENT, Act, ActTracker
from obsmem_processors.observer.clauses import clauses, leans_back, qualifies, trimmed
from obsmem_processors.observer.cues import CueText
from obsmem_processors.observer.outline import SectionLines, Sentence, outline, sections
from obsmem_processors.observer.passages import Passage, Setting, Utterance, document_passages, reads_as_document
from obsmem_processors.observer.weights import plain_weight, take_along, weigh
from obsmem_processors.prose.words import words
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import LASTING

_Seen = dict[tuple[str, str | None, str], Utterance]

_ONE_THOUGHT_CHARS = 400
_ONE_THOUGHT_SENTENCES = 3
_MOST_LEANING = 6


def read_passages(entries: Sequence[Entry], setting: Setting) -> list[Passage]:
    passages: list[Passage] = []
    seen: _Seen = {}
    threads: dict[str | None, _Thread] = {}
    for entry in entries:
        if entry.thread not in threads:
            threads[entry.thread] = _Thread(setting, seen)
        passages += threads[entry.thread].read(entry)
    for number, passage in enumerate(passages):
        passage.number = number
    if setting != "work":
        salience.weigh_turns(passages)
    return passages


class _Thread:
    def __init__(self, setting: Setting, seen: _Seen) -> None:
        self._setting = setting
        self._seen = seen
        self._conversation = ActTracker(with_tools=setting == "work")
        self._passages: list[Passage] = []
        """Of the entry that is being read."""
        self._question: Passage | None = None
        self._last_said: Passage | None = None
        """Both are of the message before."""

    def read(self, entry: Entry) -> list[Passage]:
        self._passages = []
        if reads_as_document(entry):
            self._read_document(entry)
        else:
            for section in sections(entry.content):
                self._read_section(entry, section)
        if entry.content:
            self._question = self._last_said = None
            for passage in self._passages:
                if "small_talk" not in passage.marks and not passage.utterance.document:
                    self._last_said = passage
                    self._question = passage if passage.text.endswith(("?", "？")) else self._question
        return self._passages

    def _read_document(self, entry: Entry) -> None:
        """Only the words around a pasted document are the user's own."""
        text, before, after = entry.content, SectionLines(), SectionLines()
        if entry.role == "user" and not entry.source and len(found := list(sections(text))) > 1:
            before, after = (each if len(_joined(each)) < BRIEF_CHARS else [] for each in (found[0], found[-1]))
            own = dict(before + after)
            text = "\n".join("" if number in own else line for number, line in enumerate(text.split("\n"), 1))
        self._read_section(entry, before)
        if utterance := self._unless_repeated(entry, text, document=True):
            self._passages += document_passages(utterance, text)
        self._read_section(entry, after)

    def _unless_repeated(self, entry: Entry, text: str, *, document: bool = False) -> Utterance | None:
        new = Utterance(entry, document, [entry.seq])
        first = self._seen.setdefault((entry.role, entry.source, text), new)
        if first.sources[-1] != entry.seq:
            first.sources.append(entry.seq)
            first.until = entry.time
        return new if first is new else None

    def _read_section(self, entry: Entry, section: SectionLines) -> None:
        if not section or not (utterance := self._unless_repeated(entry, text := _joined(section))):
            return
        found = outline(section)
        said = [CueText(sentence.text, words(sentence.text)) for sentence in found]
        answered = self._answered(entry, said[0]) if len(said) == 1 else None
        act_of = partial(self._conversation.act, entry, answers=self._question is not None)
        acts = [STATEMENT if each.code or answered else act_of(it) for each, it in zip(found, said, strict=True)]
        if answered or any(_depends_on_when(entry, act) for act in acts):
            del self._seen[entry.role, entry.source, text]
        made: list[Passage] = []
        for sentence, each, act in zip(found, said, acts, strict=True):
            made.append(passage := _passage(utterance, sentence, each, act, made))
            passage.under = passage.under or answered
            weigh(passage, act, self._setting, code=sentence.code)
        take_along(made, acts, whole=self._is_one_thought(text, acts))
        for passage, sentence, each in zip(made, found, said, strict=True):
            plain = passage.weight and passage.kind in ("statement", "plan") and not (passage.marks or sentence.code)
            if self._setting == "chat" and plain and sentence.under is None and not passage.opens:
                self._add_clauses(passage, each.listed)
            else:
                self._passages.append(passage)

    def _answered(self, entry: Entry, said: CueText) -> Passage | None:
        """The question or proposal that a bare yes or no answers."""
        asked = self._question or self._last_said
        if not asked or asked.utterance.entry.role == entry.role or not manners.is_reply(said):
            return None
        return asked if self._question or manners.is_go_ahead(said) else None

    def _is_one_thought(self, text: str, acts: Sequence[Act]) -> bool:
        """Whether a message is short and on one matter. In chat, a decision often stands among other news."""
        several = self._setting == "chat" and len(acts) > _ONE_THOUGHT_SENTENCES
        return len(text) <= _ONE_THOUGHT_CHARS and (not several or any(act.kind == "instruction" for act in acts))

    def _add_clauses(self, sentence: Passage, listed: list[str]) -> None:
        for number, clause in enumerate(parts := clauses(sentence.text, sentence.words)):
            passage = Passage(sentence.utterance, clause, sentence.lines, sentence.kind) if number else sentence
            if len(parts) > 1:
                listed = words(clause)
                passage.text, passage.words = clause, frozenset(listed)
                passage.weight = plain_weight(passage, self._setting)
            passage.text = trimmed(clause)
            passage.words = passage.words.union(salience.pairs(listed))
            if self._passages and not passage.under and leans_back(passage.text, within_sentence=number > 0):
                run = self._passages[-_MOST_LEANING:]
                if run[-1].weight and not (len(run) == _MOST_LEANING and all(each.under for each in run)):
                    passage.under, run[-1].leaned_on_by = run[-1], passage
            self._passages.append(passage)


def _passage(utterance: Utterance, sentence: Sentence, said: CueText, act: Act, earlier: Sequence[Passage]) -> Passage:
    """Tied to the `earlier` passages of its section."""
    lines = None if utterance.entry.digested else sentence.lines
    passage = Passage(utterance, sentence.text, lines, act.kind, said.words, marks=act.marks)
    passage.valid_until, passage.cued = act.valid_until, act.kind in LASTING or act.proposes
    if earlier:
        before = earlier[-1]
        passage.under = None if sentence.under is None else earlier[sentence.under]
        if not passage.under and qualifies(sentence.text):
            passage.under, before.opens, before.qualified = before, passage, True
        elif before.text.endswith((":", "：")) or (passage.under is before and before.text[-1].isalnum()):
            before.opens = passage
    return passage


def _joined(section: SectionLines) -> str:
    return "\n".join([line for _, line in section])


def _depends_on_when(entry: Entry, act: Act) -> bool:
    """Said again, "that didn't help", "for the next hour" or "shall I?" is no repeat."""
    asks = entry.role == "assistant" and act.kind == "request"
    return asks or act.valid_until is not None or act.marks in (("helped",), ("no_help",))
