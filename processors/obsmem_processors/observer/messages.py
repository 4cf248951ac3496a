"""Reads a job's messages as passages, each weighed by what it does and who said it."""

from collections.abc import Sequence

from obsmem_processors.observer import manners, salience
from obsmem_processors.observer.acts import BRIEF_CHARS, STATEMENT, Act, Conversation
from obsmem_processors.observer.clauses import clauses, leans_back, qualifies, trimmed
from obsmem_processors.observer.cues import Said
from obsmem_processors.observer.outline import Section, Sentence, outline, sections
from obsmem_processors.observer.passages import Passage, Setting, Utterance, document_passages, is_document
from obsmem_processors.prose.words import words
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import LASTING

_ONE_THOUGHT_CHARS = 400
_LASTING_WEIGHT = {"instruction": 8.0, "decision": 4.0}
_OPINION_WEIGHT = 3.0


def read_passages(entries: Sequence[Entry], setting: Setting) -> list[Passage]:
    reader = _Reader(setting)
    for entry in entries:
        reader.read(entry)
    if setting != "work":
        salience.weigh_turns(reader.passages)
    return reader.passages


class _Reader:
    def __init__(self, setting: Setting) -> None:
        self.passages: list[Passage] = []
        self._setting = setting
        self._conversation = Conversation(with_tools=setting == "work")
        self._seen: dict[tuple[str, str | None, str], Utterance] = {}
        self._entry_start = 0
        self._question: Passage | None = None
        self._last_said: Passage | None = None
        """Both are of the message before."""

    def read(self, entry: Entry) -> None:
        self._entry_start = len(self.passages)
        if is_document(entry):
            self._read_document(entry)
        else:
            for section in sections(entry.content):
                self._read_section(entry, section)
        if entry.content:
            said = [each for each in self.passages[self._entry_start :] if "small_talk" not in each.marks]
            self._question = next((each for each in reversed(said) if each.text.endswith(("?", "？"))), None)
            self._last_said = said[-1] if said else None

    def _read_document(self, entry: Entry) -> None:
        """Only the words around a pasted document are the user's own."""
        text, before, after = entry.content, Section(), Section()
        if entry.role == "user" and not entry.source and len(found := list(sections(text))) > 1:
            before, after = (each if len(_joined(each)) < BRIEF_CHARS else [] for each in (found[0], found[-1]))
            own = dict(before + after)
            text = "\n".join("" if number in own else line for number, line in enumerate(text.split("\n"), 1))
        self._read_section(entry, before)
        if utterance := self._unless_repeated(entry, text, document=True):
            for passage in document_passages(utterance, text):
                self._add(passage)
        self._read_section(entry, after)

    def _unless_repeated(self, entry: Entry, text: str, *, document: bool = False) -> Utterance | None:
        new = Utterance(entry, document, [entry.seq])
        first = self._seen.setdefault((entry.role, entry.source, text), new)
        if first.sources[-1] != entry.seq:
            first.sources.append(entry.seq)
            first.until = entry.time
        return new if first is new else None

    def _read_section(self, entry: Entry, section: Section) -> None:
        if not (utterance := self._unless_repeated(entry, text := _joined(section))):
            return
        found = outline(section)
        said = [Said(sentence.text, words(sentence.text)) for sentence in found]
        asked = self._question or self._last_said
        if len(said) == 1 and asked and asked.utterance.entry.role != entry.role and manners.is_reply(said[0]):
            replies_to = asked if self._question or manners.is_go_ahead(said[0]) else None
        else:
            replies_to = None
        acts = [
            STATEMENT
            if sentence.code or replies_to
            else self._conversation.act(entry, each, answers=bool(self._question))
            for sentence, each in zip(found, said, strict=True)
        ]
        if replies_to or any(_depends_on_when(act) for act in acts):
            del self._seen[entry.role, entry.source, text]
        made = self._passages(utterance, found, said, acts)
        # In a chat, a decision often stands among other news.
        is_news = self._setting == "chat" and len(found) > 3 and all(act.kind != "instruction" for act in acts)
        _take_along(made, acts, whole=len(text) <= _ONE_THOUGHT_CHARS and not is_news)
        if replies_to:
            made[0].under = replies_to
        for passage, sentence, each, act in zip(made, found, said, acts, strict=True):
            plain = passage.kind in ("statement", "plan") and not (passage.marks or act.idle or sentence.code)
            if self._setting == "chat" and plain and sentence.under is None and not passage.opens:
                self._add_clauses(passage, each.listed)
            else:
                self._add(passage)

    def _passages(
        self, utterance: Utterance, found: Sequence[Sentence], said: Sequence[Said], acts: Sequence[Act]
    ) -> list[Passage]:
        made: list[Passage] = []
        for sentence, each, act in zip(found, said, acts, strict=True):
            lines = None if utterance.entry.digested else sentence.lines
            passage = Passage(utterance, sentence.text, lines, act.kind, each.words, marks=act.marks)
            passage.valid_until, passage.cued = act.valid_until, act.kind in LASTING or act.proposes
            passage.under = None if sentence.under is None else made[sentence.under]
            if made and qualifies(sentence.text) and not passage.under:
                passage.under, made[-1].opens, made[-1].qualified = made[-1], passage, True
            elif made and (
                made[-1].text.endswith((":", "：")) or (passage.under is made[-1] and made[-1].text[-1].isalnum())
            ):
                made[-1].opens = passage
            if act.idle:
                passage.weight = 0.0
            elif act.kind in LASTING:
                passage.weight, passage.base = _LASTING_WEIGHT[act.kind], 1.0 + self._base(passage)
            elif act.marks or (act.proposes and self._setting == "work"):
                passage.weight, passage.base = _OPINION_WEIGHT, 1.0 + self._base(passage)
            else:
                passage.weight = self._weight(passage) * (0.4 if sentence.code else 1.0)
                passage.base = self._base(passage)
            made.append(passage)
        return made

    def _weight(self, passage: Passage) -> float:
        entry = passage.utterance.entry
        if self._setting == "work":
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

    def _base(self, passage: Passage) -> float:
        """At work, a user's bare "yes" may be the go-ahead, and a conclusion's only new word may be "not"."""
        if self._setting != "work":
            return 0.1 if self._setting == "tiny" else 0.0
        entry = passage.utterance.entry
        if entry.role == "user" and len(entry.content) <= BRIEF_CHARS:
            return 0.3 * len(passage.words) + 0.1
        return 0.0 if passage.kind == "plan" else 0.03 * len(passage.words)

    def _add_clauses(self, sentence: Passage, listed: list[str]) -> None:
        for number, clause in enumerate(parts := clauses(sentence.text, sentence.words)):
            passage = sentence
            if len(parts) > 1:
                listed = words(clause)
                if number:
                    passage = Passage(sentence.utterance, clause, sentence.lines, sentence.kind)
                passage.text, passage.words = clause, frozenset(listed)
                passage.weight = self._weight(passage)
            if (
                leans_back(clause := trimmed(clause), within_sentence=number > 0)
                and len(self.passages) > self._entry_start
            ):
                before = self.passages[-1]
                if before.weight and not passage.under:
                    passage.under, before.leaned_on_by = before, passage
            passage.text = clause
            passage.words = passage.words.union(salience.pairs(listed))
            self._add(passage)

    def _add(self, passage: Passage) -> None:
        passage.number = len(self.passages)
        self.passages.append(passage)


def _joined(section: Section) -> str:
    return "\n".join(line for _, line in section)


def _depends_on_when(act: Act) -> bool:
    """Said again, "that didn't help" or "for the next hour" is no repeat."""
    return act.valid_until is not None or act.marks in (("helped",), ("no_help",))


def _take_along(made: Sequence[Passage], acts: Sequence[Act], *, whole: bool) -> None:
    """An instruction or decision takes along what stands under it, the next sentence, or a `whole` section."""
    lasting = [act for kind in LASTING for act in acts if act.kind == kind]
    if not lasting:
        for passage in made if not whole else ():  # So that the facts around a guess do not go when it does.
            passage.apart = bool(passage.marks) and not passage.under
        return
    kind, latest = lasting[0].kind, next(act for act in acts if act.kind in LASTING)
    for position, (passage, act) in enumerate(zip(made, acts, strict=True)):
        if act.kind in LASTING:
            latest = act
            continue
        passage.valid_until = latest.valid_until
        opinion = (act.marks or act.proposes) and not (passage.under or passage.opens or ":" in passage.text[:20])
        follows = passage.under.kind in LASTING if passage.under else position and acts[position - 1].kind in LASTING
        if act.idle or passage.text.endswith(("?", "？")) or opinion:
            passage.apart, passage.valid_until = True, None
        elif whole or follows or act.proposes:
            share = 1.0 if act.proposes else 0.5  # A diagnosis is worth little without its fix.
            passage.kind, passage.weight, passage.marks = kind, share * _LASTING_WEIGHT[kind], ()
            passage.base += 2.0 if act.proposes else 0.5
