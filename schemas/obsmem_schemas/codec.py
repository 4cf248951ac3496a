"""Reads the records of topics that hold more than one type."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from obsmem_schemas.jobs import Job
from obsmem_schemas.journal import JournalRecord


def read_job(raw: bytes) -> Job:
    job: Job = _adapter("job").validate_json(raw)
    return job


def read_journal_record(raw: bytes) -> JournalRecord:
    record: JournalRecord = _adapter("journal").validate_json(raw)
    return record


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    # Built on first use, to keep it out of every command's start-up.
    return TypeAdapter(Job if name == "job" else JournalRecord)
