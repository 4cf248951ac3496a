"""Runs the jobs that wait in SQLite. A job is leased, so that another process takes it over if this one dies."""

import asyncio
import time

from obsmem_schemas.codec import read_job
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.jobs import Result, Swept
from obsmem_streams.embedded.store import Store
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.logger import logger

_LEASE_SECONDS = 5
_NEEDS_NO_MODEL = "type = 'sweep' OR session NOT IN (SELECT name FROM model_sessions)"
"""A process without a model leaves the other jobs alone, or it would make their blocks extractive for good."""


class Runner:
    def __init__(self, store: Store, processor: JobProcessor, concurrency: int, has_model: bool) -> None:
        self._store = store
        self._processor = processor
        self._concurrency = concurrency
        self._free = f"SELECT id FROM jobs WHERE leased_until < ? AND ({'true' if has_model else _NEEDS_NO_MODEL})"
        self._running: dict[int, asyncio.Task[None]] = {}
        self._claiming = asyncio.Lock()

    def has_free_jobs(self) -> bool:
        return bool(self._store.query(f"{self._free} LIMIT 1", time.time()))

    async def start_jobs(self) -> None:
        async with self._claiming:
            if (free := self._concurrency - len(self._running)) > 0:
                for job_id, value in await asyncio.to_thread(self._claim, free):
                    if job_id not in self._running:
                        self._running[job_id] = asyncio.create_task(self._run(job_id, value))

    async def drain(self) -> None:
        await self.start_jobs()
        while self._running:
            await asyncio.wait(self._running.values())
            await self.start_jobs()

    async def renew_leases(self) -> None:
        await asyncio.to_thread(self._lease, list(self._running), time.time() + _LEASE_SECONDS)

    async def close(self) -> None:
        unfinished = dict(self._running)
        self._concurrency = 0
        for task in unfinished.values():
            task.cancel()
        await asyncio.gather(*unfinished.values(), return_exceptions=True)
        await self._processor.close()
        self._lease(list(unfinished), 0)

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

    def _claim(self, count: int) -> list[tuple[int, bytes]]:
        if not self.has_free_jobs():
            return []
        # Reflections first, since observations wait for them once the log is full.
        free = f"{self._free} ORDER BY type = 'observe', id LIMIT ?"
        now = time.time()
        sql = f"UPDATE jobs SET leased_until = ? WHERE id IN ({free}) RETURNING id, value"
        return sorted(self._store.query(sql, now + _LEASE_SECONDS, now, count))

    def _lease(self, job_ids: list[int], until: float) -> None:
        if job_ids:
            places = ",".join("?" * len(job_ids))
            self._store.query(f"UPDATE jobs SET leased_until = ? WHERE id IN ({places})", until, *job_ids)

    def _finish(self, job_id: int, result: Result) -> None:
        if isinstance(result, Swept):
            self._store.query("PRAGMA wal_checkpoint(TRUNCATE)")  # The write-ahead log still holds erased text.
        with self._store.transaction():
            self._store.apply(self._store.session(result.session), [result])
            self._store.query("DELETE FROM jobs WHERE id = ?", job_id)
