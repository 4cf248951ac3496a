"""Reads LongMemEval, LoCoMo, L-Eval (as CUAD is packaged) and SQuAD (as XQuAD is) files as they are published."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from obsmem.evaluation.memory.cases import Case, Question, Turn
from obsmem_schemas.errors import InvalidRequest, explain

_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_TIME_SPELLINGS = ("%Y/%m/%d (%a) %H:%M", "%I:%M %p on %d %B, %Y", "%I:%M %p on %d %b, %Y", "%Y/%m/%d %H:%M")
_BATCH_CHARS = 100_000
"""Short articles share a session up to this size, as a batch of documents would."""


class _Part(BaseModel):
    """Only the fields named here are read, so labels such as `has_answer` never reach the memory."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Message(_Part):
    role: Literal["user", "assistant"]
    content: str


class _LongMemEval(_Part):
    question_id: str
    question_type: str
    question: str
    answer: str
    question_date: str
    haystack_dates: list[str]
    haystack_sessions: list[list[_Message]]


class _Utterance(_Part):
    speaker: str
    text: str
    blip_caption: str | None = None


class _LocomoQuestion(_Part):
    question: str
    category: int
    answer: str | None = None


class _Locomo(_Part):
    sample_id: str = "conversation"
    conversation: dict[str, Any]
    qa: list[_LocomoQuestion]


class _LEval(_Part):
    input: str
    instructions: list[str]
    outputs: list[str]


class _Span(_Part):
    text: str


class _SquadQuestion(_Part):
    id: str
    question: str
    answers: list[_Span]


class _Paragraph(_Part):
    context: str
    qas: list[_SquadQuestion]


class _Article(_Part):
    title: str = "article"
    paragraphs: list[_Paragraph]


def read_cases(path: Path) -> tuple[str, list[Case]]:
    """The format's name, and the cases. Raises `InvalidRequest` for a file in none of the formats."""
    records = _records(path)
    keys = records[0] if records and isinstance(records[0], dict) else {}
    name, read = next((known for key, known in _FORMATS.items() if key in keys), ("", None))
    if read is None:
        raise InvalidRequest(f"{path} is not a LongMemEval, LoCoMo, L-Eval or SQuAD file")
    cases = []
    for number, record in enumerate(records, 1):
        try:
            cases.append(read(record, number))
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InvalidRequest(f"{path}, {name} record {number}: {cause}") from None
    return name, list(_batches(cases)) if read is _squad else cases


def _records(path: Path) -> list[Any]:
    """The records of a file that is a JSON list, JSON Lines, or an object with a list under `data`."""
    records: list[Any] = []
    try:
        text = path.read_text(encoding="utf-8-sig")
        position = 0
        while start := re.compile(r"\S").search(text, position):
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            value = value.get("data", value) if isinstance(value, dict) else value
            records += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"{path} is not JSON in UTF-8: {error}") from None
    return records


def _longmemeval(record: Any, _: int) -> Case:
    given = _LongMemEval.model_validate(record)
    if len(given.haystack_dates) != len(given.haystack_sessions):
        raise ValueError("haystack_dates and haystack_sessions differ in length")
    # The oracle file's sessions are not in order, and their ids tell which ones hold the answer.
    dated = sorted(zip(map(_time, given.haystack_dates), given.haystack_sessions, strict=True), key=lambda s: s[0])
    turns = (
        Turn(message.role, message.content, time=time, thread=str(number))
        for number, (time, messages) in enumerate(dated, 1)
        for message in messages
    )
    answers = () if given.question_id.endswith("_abs") else (given.answer,)
    question = Question(given.question_id, given.question, answers, given.question_type, _time(given.question_date))
    return Case(tuple(turns), (question,))


def _locomo(record: Any, _: int) -> Case:
    given = _Locomo.model_validate(record)
    turns = []
    for number in sorted(int(key[8:]) for key in given.conversation if re.fullmatch(r"session_\d+", key)):
        time = _time(str(given.conversation.get(f"session_{number}_date_time")))
        for said in TypeAdapter(list[_Utterance]).validate_python(given.conversation[f"session_{number}"]):
            text = f"{said.text} [{said.blip_caption}]" if said.blip_caption else said.text
            turns.append(Turn("user", text, said.speaker, time, str(number)))
    questions = (
        Question(
            f"{given.sample_id}-{number}",
            asked.question,
            () if asked.category == 5 or asked.answer is None else (asked.answer,),
            _LOCOMO_CATEGORIES.get(asked.category, str(asked.category)),
            turns[-1].time if turns else None,
        )
        for number, asked in enumerate(given.qa, 1)
    )
    return Case(tuple(turns), tuple(questions))


def _leval(record: Any, document: int) -> Case:
    given = _LEval.model_validate(record)
    if len(given.instructions) != len(given.outputs):
        raise ValueError("instructions and outputs differ in length")
    asked = enumerate(zip(given.instructions, given.outputs, strict=True), 1)
    questions = (Question(f"{document}-{number}", text, (answer,), "document") for number, (text, answer) in asked)
    return Case((Turn("tool", given.input, f"document {document}"),), tuple(questions))


def _squad(record: Any, _: int) -> Case:
    given = _Article.model_validate(record)
    text = "\n\n".join(paragraph.context for paragraph in given.paragraphs)
    questions = (
        Question(asked.id, asked.question, tuple(span.text for span in asked.answers), "document")
        for paragraph in given.paragraphs
        for asked in paragraph.qas
    )
    return Case((Turn("tool", text, given.title[:200]),), tuple(questions))


def _batches(articles: list[Case]) -> Iterator[Case]:
    batch = articles[0]
    for article in articles[1:]:
        if sum(len(turn.text) for turn in batch.turns + article.turns) > _BATCH_CHARS:
            yield batch
            batch = Case((), ())
        batch = Case(batch.turns + article.turns, batch.questions + article.questions)
    yield batch


def _time(text: str) -> datetime:
    for spelling in _TIME_SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(text.strip(), spelling).replace(tzinfo=UTC)
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not a date and time") from None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


_FORMATS: dict[str, tuple[str, Callable[[Any, int], Case]]] = {
    "haystack_sessions": ("LongMemEval", _longmemeval),
    "conversation": ("LoCoMo", _locomo),
    "instructions": ("L-Eval", _leval),
    "paragraphs": ("SQuAD", _squad),
}
