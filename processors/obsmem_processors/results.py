"""Makes a job's result, from the lines that a model wrote or else with the extractive Observer or Reflector."""

from collections.abc import Sequence
from datetime import datetime

from obsmem_processors.blocks import make_block, stands_at
from obsmem_processors.documents.cards import card_of
from obsmem_processors.documents.lines import without_counts
from obsmem_processors.observer import Survey
from obsmem_processors.observer.notes import withdrawn
from obsmem_processors.reflector import reflect
from obsmem_processors.reflector.folding import fold_subjects, kept_current
from obsmem_processors.session.cuts import weight
from obsmem_processors.subjects.bounds import last_within
from obsmem_schemas.jobs import Observed, ObserverJob, Reflected, ReflectorJob
from obsmem_schemas.limits import STATES_BYTES
from obsmem_schemas.observations import Author, Block, Observation

Written = Sequence[Observation] | None


def observed(job: ObserverJob, time: datetime, written: Written = None, author: Author = "extractive") -> Observed:
    survey = Survey(job)
    lines = survey.extracted() if written is None else survey.beside(written)
    states = {
        "alerts": tuple(last_within(survey.parts.alerts, STATES_BYTES)),
        "readings": tuple(last_within(survey.outputs.readings, STATES_BYTES)),
    }
    return _observed(job, time, make_block(*extent(job), lines, author)).model_copy(update=states)


def reflected(job: ReflectorJob, time: datetime, written: Written = None, author: Author = "extractive") -> Reflected:
    log = _lines(job)
    if written is None:
        lines = reflect(log, job.max_tokens, job.pinned, _now(job))
    else:
        lines = kept_current(written, fold_subjects(log, job.pinned, _now(job)), job.max_tokens, job.pinned)
    return _reflected(job, time, make_block(*extent(job), lines, author))


def with_block(job: ObserverJob | ReflectorJob, time: datetime, block: Block) -> Observed | Reflected:
    return _observed(job, time, block) if isinstance(job, ObserverJob) else _reflected(job, time, block)


def _reflected(job: ReflectorJob, time: datetime, block: Block) -> Reflected:
    return Reflected(session=job.session, time=time, job=job.id, generation=job.generation, block=block)


def _observed(job: ObserverJob, time: datetime, block: Block) -> Observed:
    return Observed(
        session=job.session,
        time=time,
        block=block,
        tail_tokens=sum(map(weight, job.entries)),
        held=job.held,
        cards=tuple(card_of(job.session, entry) for entry in job.entries if entry.document),
        withdrawn=tuple(seq for seq in withdrawn(job) if seq < job.first),
    )


def folded(job: ReflectorJob) -> ReflectorJob:
    """The job as a model should get it: without what is out of date or said twice."""
    block = make_block(*extent(job), fold_subjects(_lines(job), job.pinned, _now(job)), "extractive")
    return job.model_copy(update={"blocks": (block,)})


def extent(job: ObserverJob | ReflectorJob) -> tuple[str, int, int]:
    """The id of the job's block, and the first and last entry that the block covers."""
    if isinstance(job, ObserverJob):
        return job.id, job.first, job.last
    first, last = job.blocks[0].first, job.blocks[-1].last
    return f"g{job.generation + 1}:{first}-{last}", first, last


def _lines(job: ReflectorJob) -> list[Observation]:
    return without_counts(line for block in job.blocks for line in block.observations)


def _now(job: ReflectorJob) -> datetime:
    """The time of the log's newest line. So a history that is sent late ages as it would have at the time."""
    return max(map(stands_at, _lines(job)), default=job.time)
