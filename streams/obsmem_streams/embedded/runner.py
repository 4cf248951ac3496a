"""Runs the jobs that wait in SQLite. A job is leased, so that another process takes it over if this one dies."""

import asyncio
import json
import time
from collections.abc import Collection
from typing import NamedTuple

from obsmem_schemas.codec import read_job
from obsmem_schemas.erasure import Scrubbed
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.jobs import Result, Swept
from obsmem_streams.embedded.store import Store
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.logger import logger

_LEASE_SECONDS = 5
_NEEDS_NO_MODEL = "type IN ('sweep', 'trace', 'scrub') OR session NOT IN (SELECT name FROM model_sessions)"
"""A process without a model leaves the other jobs alone, or it would make their blocks extractive for good."""
_OF_SESSIONS = "(?2 IS NULL OR session IN (SELECT value FROM json_each(?2)))"


class _Running(NamedTuple):
    session: str
    task: asyncio.Task[None]


class Runner:
    def __init__(self, store: Store, processor: JobProcessor, concurrency: int, has_model: bool) -> None:
        self._store = store
        self._processor = processor
        self._concurrency = concurrency
        able = "true" if has_model else _NEEDS_NO_MODEL
        self._free = f"SELECT id FROM jobs WHERE leased_until < ?1 AND {_OF_SESSIONS} AND ({able})"
        self._running: dict[int, _Running] = {}
        self._claiming = asyncio.Lock()

    def has_work(self, sessions: Collection[str]) -> bool:
        return bool(self._tasks_of(sessions)) or self._has_free_jobs(sessions)

    async def start_jobs(self) -> None:
        async with self._claiming:
            await self._start(self._concurrency - len(self._running), None)

    async def drain(self, sessions: Collection[str]) -> None:
        """Runs these sessions' jobs, one at a time, and ahead of any backlog that others have."""
        while True:
            async with self._claiming:
                if self._concurrency and not self._tasks_of(sessions):
                    await self._start(1, sessions)
            if not (tasks := self._tasks_of(sessions)):
                return
            await asyncio.wait(tasks)

    async def renew_leases(self) -> None:
        await asyncio.to_thread(self._lease, list(self._running), time.time() + _LEASE_SECONDS)

    async def close(self) -> None:
        unfinished = {job_id: each.task for job_id, each in self._running.items()}
        self._concurrency = 0
        for task in unfinished.values():
            task.cancel()
        await asyncio.gather(*unfinished.values(), return_exceptions=True)
        await self._processor.close()
        self._lease(list(unfinished), 0)

    def _tasks_of(self, sessions: Collection[str]) -> list[asyncio.Task[None]]:
        return [each.task for each in self._running.copy().values() if each.session in sessions]

    async def _start(self, count: int, sessions: Collection[str] | None) -> None:
        if count > 0:
            for job_id, session, value in await asyncio.to_thread(self._claim, count, sessions):
                if job_id not in self._running:
                    self._running[job_id] = _Running(session, asyncio.create_task(self._run(job_id, value)))

    async def _run(self, job_id: int, value: bytes) -> None:
        try:
            try:
                result = await self._processor.run(read_job(value))
                await asyncio.to_thread(self._finish, job_id, result)
            finally:
                del self._running[job_id]
            await self.start_jobs()
        except Unavailable as error:
            logger().warning("job postponed", cause=str(error))  # Until its lease runs out.

    def _has_free_jobs(self, sessions: Collection[str] | None) -> bool:
        return bool(self._store.query(f"{self._free} LIMIT 1", time.time(), _as_json(sessions)))

    def _claim(self, count: int, sessions: Collection[str] | None) -> list[tuple[int, str, bytes]]:
        if not self._has_free_jobs(sessions):
            return []
        # Reflections first, since observations wait for them once the log is full.
        free = f"{self._free} ORDER BY type = 'observe', id LIMIT ?3"
        now = time.time()
        sql = f"UPDATE jobs SET leased_until = ?4 WHERE id IN ({free}) RETURNING id, session, value"
        return sorted(self._store.query(sql, now, _as_json(sessions), count, now + _LEASE_SECONDS))

    def _lease(self, job_ids: list[int], until: float) -> None:
        if job_ids:
            places = ",".join("?" * len(job_ids))
            self._store.query(f"UPDATE jobs SET leased_until = ? WHERE id IN ({places})", until, *job_ids)

    def _finish(self, job_id: int, result: Result) -> None:
        if isinstance(result, Swept | Scrubbed) and self._store.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise Unavailable("the write-ahead log still holds erased text, since another process is reading it")
        with self._store.transaction():
            self._store.apply(self._store.session(result.session), [result])
            self._store.query("DELETE FROM jobs WHERE id = ?", job_id)


def _as_json(sessions: Collection[str] | None) -> str | None:
    return None if sessions is None else json.dumps([*sessions], ensure_ascii=False)
