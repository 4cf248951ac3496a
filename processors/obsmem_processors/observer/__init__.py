"""The extractive Observer."""

from obsmem_processors.reflector import reflect
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation


def observe(job: ObserverJob) -> list[Observation]:
    observations = [
        Observation(
            text=entry.findings[0].text if entry.findings else entry.content[:200],
            kind="output" if entry.role == "tool" else "statement",
            actor=entry.role,
            priority="medium",
            time=entry.time,
            sources=(entry.seq,),
            source=entry.source,
            rank=0.8 if entry.role == "user" else 0.5,
        )
        for entry in job.entries
        if entry.role != "system" and entry.content
    ]
    return reflect(observations, job.max_tokens)
