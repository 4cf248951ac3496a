"""Adds up a run's outcomes."""

from collections.abc import Sequence
from statistics import fmean

from obsmem.evaluation.memory.outcomes import Outcome
from obsmem.evaluation.memory.retention import METHODS
from obsmem_schemas.base import Record, Value


class Share(Value):
    count: int
    of: int
    share: float | None


class Accuracy(Value):
    categories: dict[str, Share]
    per_question: Share
    mean_of_categories: float | None
    without_verdict: int
    """Questions on which the judge said neither yes nor no. They count as wrong."""


class Summary(Record):
    format: str
    sessions: int
    questions: int
    source_tokens: int
    context_tokens: int
    compression: float | None
    authors: list[str]
    kept: dict[str, Share]
    """For each method, of the answers that stand in the source."""
    accuracy: Accuracy | None
    """None without a judge."""


def summarise(format: str, outcomes: Sequence[Outcome], *, judged: bool) -> Summary:
    cases = {outcome.case: outcome for outcome in outcomes}.values()
    source_tokens = sum(case.source_tokens for case in cases)
    context_tokens = sum(case.context_tokens for case in cases)
    return Summary(
        format=format,
        sessions=len(cases),
        questions=len(outcomes),
        source_tokens=source_tokens,
        context_tokens=context_tokens,
        compression=source_tokens / context_tokens if context_tokens else None,
        authors=sorted({author for case in cases for author in case.authors}),
        kept={method: _share([each.kept[method] for each in outcomes if each.kept]) for method in METHODS},
        accuracy=_accuracy(outcomes) if judged else None,
    )


def _accuracy(outcomes: Sequence[Outcome]) -> Accuracy:
    categories = {
        category: _share([bool(each.correct) for each in outcomes if each.category == category])
        for category in sorted({each.category for each in outcomes})
    }
    return Accuracy(
        categories=categories,
        per_question=_share([bool(each.correct) for each in outcomes]),
        mean_of_categories=fmean(each.count / each.of for each in categories.values()) if categories else None,
        without_verdict=sum(each.correct is None for each in outcomes),
    )


def _share(hits: Sequence[bool]) -> Share:
    return Share(count=sum(hits), of=len(hits), share=fmean(hits) if hits else None)
