"""`obsmem eval memory`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obsmem.cli.options import with_settings
from obsmem.cli.output import print_json, print_table, ratio, say
from obsmem.cli.progress import progress
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.settings import Settings

if TYPE_CHECKING:
    from obsmem.evaluation.memory.summary import Summary


@with_settings("model", "observe_tokens", "reflect_tokens")
def memory(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="LongMemEval, LoCoMo, L-Eval (CUAD) or SQuAD (XQuAD).")],
    settings: Settings,
    reader: Annotated[str | None, typer.Option(metavar="MODEL", help="Answers each question from the context.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Marks the reader's answers.")] = None,
    hypotheses: Annotated[
        Path | None, typer.Option(help="Where the reader's answers go.  [default: NAME.hypotheses.jsonl]")
    ] = None,
    results: Annotated[Path | None, typer.Option(help="Write each question's outcome here, as JSON Lines.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take only the first N histories.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure what memory keeps of a benchmark's histories.

    It counts the answers that still stand in the context, beside three baselines. With a reader and a judge it
    measures accuracy too. After an interruption, the same command goes on where it stopped.
    """
    from obsmem.evaluation.memory.formats import read_cases
    from obsmem.evaluation.memory.run import checkpoint_for, evaluate
    from obsmem.evaluation.memory.summary import summarise

    if (judge or hypotheses) and not reader:
        raise InvalidRequest(f"--{'judge' if judge else 'hypotheses'} needs --reader, the model that answers")
    format, cases = read_cases(file)
    cases = cases[:limit]
    checkpoint = checkpoint_for(file, settings, reader, judge)
    total, done = sum(len(case.questions) for case in cases), sum(case < len(cases) for case, _ in checkpoint.outcomes)
    if done:
        say(f"Going on after {counted(done, 'question')}.")
    with _bar(done, total) as advance:
        outcomes = evaluate(cases, settings, checkpoint, reader=reader, judge=judge, advance=advance)
    if reader:
        hypotheses = hypotheses or Path(f"{file.stem}.hypotheses.jsonl")
        _write(hypotheses, ({"question_id": each.question_id, "hypothesis": each.hypothesis} for each in outcomes))
        say(f"The reader's answers are in {hypotheses}.")
    if results:
        _write(results, (outcome.model_dump(exclude_none=True) for outcome in outcomes))
    summary = summarise(format, outcomes, judged=bool(judge))
    if as_json:
        print_json(summary.model_dump())
    else:
        _print(summary)
    checkpoint.remove()


@contextmanager
def _bar(done: int, total: int) -> Iterator[Callable[[], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Questions", total=total, completed=done)
            yield lambda: bar.advance(task)
    else:
        numbers = iter(range(done + 1, total + 1))
        with progress() as report:
            yield lambda: report(f"{next(numbers):,} of {counted(total, 'question')}")


def _write(path: Path, records: Iterable[Any]) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="ascii")


def _print(summary: "Summary") -> None:
    print(f"{summary.format}: {counted(summary.sessions, 'session')}, {counted(summary.questions, 'question')}.")
    print(
        f"{summary.source_tokens:,} tokens of history became {summary.context_tokens:,} of rendered context: "
        f"{ratio(summary.source_tokens, summary.context_tokens)} (blocks: {', '.join(summary.authors) or 'none'}).\n"
    )
    standing = counted(summary.kept["obsmem"].of, "answer")
    print(f"Of {standing} found word for word in the history, each method keeps this many in the same tokens:")
    print_table(["method", ">kept", ">share"], [(name, s.count, _percent(s.share)) for name, s in summary.kept.items()])
    print("BM25 sees each question; the others do not. This counts words kept, and is not accuracy.")
    if accuracy := summary.accuracy:
        shares = accuracy.categories | {"per question": accuracy.per_question}
        rows: list[tuple[str | int, ...]] = [(name, s.count, s.of, _percent(s.share)) for name, s in shares.items()]
        rows.append(("mean of categories", "", "", _percent(accuracy.mean_of_categories)))
        print()
        print_table(["category", ">correct", ">questions", ">accuracy"], rows)
        if accuracy.without_verdict:
            print(f"The judge gave no verdict on {counted(accuracy.without_verdict, 'answer')}, counted as wrong.")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
