"""Sends each case through an embedded `Memory` of its own, then scores the context."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from obsmem.context import Context
from obsmem.evaluation.memory.cases import Case
from obsmem.evaluation.memory.examiner import Examiner
from obsmem.evaluation.memory.outcomes import Outcome, SavedOutcomes
from obsmem.evaluation.memory.retention import Retention
from obsmem.memory import Memory
from obsmem_processors.tokens import count_tokens
from obsmem_streams.settings import Settings

_SESSION = "evaluation"
_FLUSH_SECONDS = 3_600


def checkpoint_for(file: Path, settings: Settings, reader: str | None, judge: str | None) -> SavedOutcomes:
    """The file is named by a hash of all that decides the outcomes, so that only the same run resumes from it."""
    with file.open("rb") as stream:
        name = hashlib.file_digest(stream, "sha256")
    pace = {"model_concurrency", "model_requests_per_minute", "model_tokens_per_minute", "model_timeout_seconds"}
    name.update(repr((version("obsmem"), settings.model_dump_json(exclude=pace), reader, judge)).encode())
    return SavedOutcomes(settings.data_dir.expanduser() / "evaluations" / f"{name.hexdigest()[:24]}.jsonl")


def evaluate(
    cases: Sequence[Case],
    settings: Settings,
    checkpoint: SavedOutcomes,
    *,
    reader: str | None = None,
    judge: str | None = None,
    advance: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """An outcome for every question, in order. `advance` is called for each that the checkpoint lacked."""

    def record(outcome: Outcome) -> None:
        checkpoint.add(outcome)
        advance()

    places = [[(index, number) for number in range(len(case.questions))] for index, case in enumerate(cases)]
    with ExitStack() as stack:
        examiner = stack.enter_context(closing(Examiner(settings, reader, judge))) if reader else None
        for index, case in enumerate(cases):
            if numbers := [number for _, number in places[index] if (index, number) not in checkpoint.outcomes]:
                _score(index, case, numbers, _remember(case, settings), examiner, record)
    return [checkpoint.outcomes[place] for each in places for place in each]


def _remember(case: Case, settings: Settings) -> Context:
    """The memory gets the history and nothing else."""
    with TemporaryDirectory(prefix="obsmem-eval-") as folder:
        apart: dict[str, Any] = {
            "data_dir": folder,
            "archive": None,
            "brokers": None,
            "url": None,
            "expire_seconds": None,
        }
        with Memory(**dict(settings) | apart) as memory:
            memory.append(_SESSION, *(turn.event() for turn in case.turns))
            memory.flush(_SESSION, timeout=_FLUSH_SECONDS)
            return memory.context(_SESSION)


def _score(
    index: int,
    case: Case,
    numbers: Sequence[int],
    context: Context,
    examiner: Examiner | None,
    record: Callable[[Outcome], None],
) -> None:
    source_tokens, context_tokens = count_tokens(case.transcript()), count_tokens(context.text())
    retention = Retention(case, context, context_tokens)
    questions = [case.questions[number] for number in numbers]

    def report(position: int, hypothesis: str | None = None, correct: bool | None = None) -> None:
        question = questions[position]
        record(
            Outcome(
                case=index,
                number=numbers[position],
                question_id=question.id,
                category=question.category,
                source_tokens=source_tokens,
                context_tokens=context_tokens,
                authors=tuple(sorted({block.author for block in context.blocks})),
                kept=retention.kept(question),
                hypothesis=hypothesis,
                correct=correct,
            )
        )

    if examiner:
        examiner.examine(context, questions, report)
    else:
        for position in range(len(questions)):
            report(position)
