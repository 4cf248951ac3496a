"""Prometheus metrics. No label ever holds a session's name."""

from prometheus_client import Counter, Gauge, Histogram

from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import Observed, Reflected, Result

_SECONDS = (0.01, 0.1, 0.5, 1, 5, 15, 60, 300, 1800)

LAG = Gauge("obsmem_lag_records", "Records of a partition that no worker has finished with", ["topic", "partition"])
TOPIC_FAULTS = Gauge("obsmem_topic_faults", "What the latest check found wrong with the topics; the log says what")
EVENTS = Counter("obsmem_events", "Events that intake accepted")
DEAD_LETTERS = Counter("obsmem_dead_letters", "Records sent to the dead letters")
TOKENS = Counter("obsmem_tokens", "Tokens at each stage", ["stage"])
COMPRESSION = Histogram(
    "obsmem_compression_ratio", "Raw tokens per token of an observer job's block", buckets=(2, 3, 5, 10, 20, 40, 100)
)
JOBS = Counter("obsmem_jobs", "Finished jobs, by who wrote the block", ["type", "author"])
JOBS_RUNNING = Gauge("obsmem_jobs_running", "Jobs taken and not finished", ["topic"])
JOB_AGE = Histogram("obsmem_job_age_seconds", "From cutting a job to its result", ["type"], buckets=_SECONDS)
FALLBACKS = Counter("obsmem_fallbacks", "Jobs finished without the model that was asked for, or with references only")
REJECTED_REPLIES = Counter("obsmem_rejected_replies", "Model replies that failed a check")
DROPPED = Counter("obsmem_dropped", "Parts of a model's replies that failed a check", ["part"])
EVICTED = Counter("obsmem_evicted_observations", "Sound observations of a model's job for which there was no room")
ARCHIVE_FAILURES = Counter("obsmem_archive_failures", "Archive calls that failed and will be tried again")
_RAW_TOKENS, _TAIL_TOKENS = TOKENS.labels("raw"), TOKENS.labels("tail")


def count_entry(entry: Entry) -> None:
    EVENTS.inc()
    _RAW_TOKENS.inc(entry.raw_tokens)
    _TAIL_TOKENS.inc(entry.tokens)


def count_result(result: Result, age_seconds: float, raw_tokens: int) -> None:
    JOB_AGE.labels(result.type).observe(age_seconds)
    if not isinstance(result, Observed | Reflected):
        return
    JOBS.labels(result.type, result.block.author).inc()
    TOKENS.labels(result.type).inc(result.block.tokens)
    FALLBACKS.inc(result.block.author in ("fallback", "references"))
    if raw_tokens and result.block.tokens:
        COMPRESSION.observe(raw_tokens / result.block.tokens)
    if result.model:
        TOKENS.labels("model_input").inc(result.model.input_tokens)
        TOKENS.labels("model_cached").inc(result.model.cached_tokens)
        TOKENS.labels("model_output").inc(result.model.output_tokens)
        REJECTED_REPLIES.inc(result.model.rejected_replies)
        DROPPED.labels("observation").inc(result.model.dropped_observations)
        DROPPED.labels("edit").inc(result.model.dropped_edits)
        DROPPED.labels("field").inc(result.model.dropped_fields)
        EVICTED.inc(result.model.evicted_observations)
