"""Starts the roles of one worker, and stops them on a signal or when any of them fails."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Collection
from contextlib import AsyncExitStack, suppress

import structlog
from aiokafka.errors import KafkaError

from obsmem_processors.tokens import encoding
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.expiry import expire_originals
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.kafka.app import add_agent, make_app
from obsmem_streams.kafka.barrier import Barrier
from obsmem_streams.kafka.health import serve_health
from obsmem_streams.kafka.identity import TopicReplaced
from obsmem_streams.kafka.indexing import IndexFeeder
from obsmem_streams.kafka.intake import IntakeAgent
from obsmem_streams.kafka.lag import LagWatch
from obsmem_streams.kafka.logs import configure_logs
from obsmem_streams.kafka.repairs import BatchApp
from obsmem_streams.kafka.runner import JobRunner
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.sessions import SessionsAgent
from obsmem_streams.kafka.starting import open_services
from obsmem_streams.kafka.vigil import wait_for_operator, watch_topics
from obsmem_streams.logger import log_as_json
from obsmem_streams.settings import Settings

log = structlog.get_logger()

_STOP_SECONDS = 25
_WRITE_SECONDS = 5
_INTAKE_COMMIT_SECONDS = 0.1  # Commands wait for these commits.


def run_worker(settings: Settings, roles: Collection[str]) -> None:
    """Returns after SIGTERM or SIGINT. On a failure it raises, with nothing committed that was not done."""
    deadline = threading.Timer(_STOP_SECONDS, _give_up)  # A call that hangs may hold up the loop, or the exit.
    deadline.daemon = True
    try:
        asyncio.run(_work(settings, roles, deadline))
    except TopicReplaced as error:
        deadline.cancel()
        log.warning("worker starts again", cause=str(error))
        asyncio.run(wait_for_operator(settings))
        os.execv(sys.executable, sys.orig_argv)  # Faust's apps cannot be started twice in a process.


async def _work(settings: Settings, roles: Collection[str], deadline: threading.Timer) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    log_as_json()
    async with AsyncExitStack() as stack:
        worker = _Worker(await open_services(settings, stack))
        configure_logs()
        stack.push_async_callback(worker.stop)
        stack.callback(deadline.start)
        await worker.start(roles)
        if settings.metrics_address:
            await worker.serve_health(settings.metrics_address)
        await worker.run_until(stopping.wait())
    log.info("worker stopped")


class _Worker:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._apps: list[BatchApp] = []
        self._runners: list[JobRunner] = []
        self._feeders: list[IndexFeeder] = []
        self._groups: dict[str, list[str]] = {}
        self._closers: list[Callable[[], Awaitable[None]]] = []
        self._duties: list[asyncio.Future[object]] = []

    async def start(self, roles: Collection[str]) -> None:
        services, settings, topics = self._services, self._services.settings, self._services.topics
        if "jobs" in roles:
            processor = JobProcessor(settings, services.archive)
            self._closers.append(processor.close)
            await processor.check()
            # Apart, so that a reflection never queues behind the observations that are waiting for it.
            for topic in (topics.observer_jobs, topics.reflector_jobs):
                self._runners.append(JobRunner(services, processor, topic))
                self._groups[topic.name] = [topic.name]
            self._watch(*(runner.run() for runner in self._runners))
            if settings.originals_seconds:
                self._watch(expire_originals(services.archive, settings.originals_seconds))
        if "intake" in roles:
            self._apps.append(app := make_app(services, "intake", _INTAKE_COMMIT_SECONDS))
            self._groups[app.conf.id] = sources = [topic.name for topic in topics.inputs]
            intake = IntakeAgent(services, app.batches.lanes, Barrier(services.cluster, topics, app.conf.id))
            self._watch(add_agent(app, sources, intake.handle))
        if "sessions" in roles:
            self._apps.append(app := make_app(services, "sessions", commit_seconds=1))
            agent = SessionsAgent(services, app)
            self._groups[app.conf.id] = sources = [topics.journal.name]
            self._watch(add_agent(app, sources, agent.handle), agent.keep_time())
        if "index" in roles:
            self._feeders.append(feeder := IndexFeeder(services))
            self._closers.append(feeder.stop)
            self._watch(feeder.run())
        encoding()
        # Records hold no cycles, and by default the collector would walk every session over and over.
        gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        # Beside a thread that digests a large event, the loop waits this long after each call to the system.
        sys.setswitchinterval(0.001)
        self._watch(*map(_run_app, self._apps), self._announce(roles), watch_topics(services))

    async def serve_health(self, address: str) -> None:
        lag, publisher = LagWatch(self._services.cluster, self._groups), self._services.publisher

        def is_working() -> bool:
            return self.is_ready() and lag.reaches_kafka and publisher.waited_seconds < _WRITE_SECONDS

        self._watch(lag.run())
        self._closers.append((await serve_health(address, is_working)).cleanup)

    def is_ready(self) -> bool:
        return all(
            part.is_ready
            for parts in ([app.batches for app in self._apps], self._runners, self._feeders)
            for part in parts
        )

    async def run_until(self, stopping: Awaitable[object]) -> None:
        self._watch(stopping)
        done, _ = await asyncio.wait(self._duties, return_when=asyncio.FIRST_COMPLETED)
        for error in filter(None, (duty.exception() for duty in done)):
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            with suppress(TimeoutError, KafkaError):  # A topic that is deleted fails its users in many ways.
                async with asyncio.timeout(_WRITE_SECONDS):
                    await self._services.identities.confirm(self._services.topics.every)
            if isinstance(error, ObsmemError):
                raise error
            log.error("worker failed", exc_info=error)
            cause = str(error) if isinstance(error, KafkaError) else type(error).__name__
            raise ObsmemError(f"the worker stopped on {cause}; what it had not finished will be read again") from None

    async def stop(self) -> None:
        logging.disable()  # Faust reports the tasks that it cancels as crashes. Our own log is not affected.
        for duty in self._duties:
            duty.cancel()
        stops = [*map(_stop_app, self._apps), *(runner.stop() for runner in self._runners)]
        await asyncio.gather(*stops, return_exceptions=True)
        for close in self._closers:
            await close()

    def _watch(self, *duties: Awaitable[object]) -> None:
        """The worker stops as soon as one of these ends."""
        self._duties += map(asyncio.ensure_future, duties)

    async def _announce(self, roles: Collection[str]) -> None:
        was_ready = False
        while True:
            if self.is_ready() != was_ready:
                was_ready = not was_ready
                log.info("worker ready" if was_ready else "worker rebalancing", roles=sorted(roles))
            await asyncio.sleep(0.1)


async def _run_app(app: BatchApp) -> None:
    app.finalize()
    await asyncio.shield(app.start())
    await app.wait_until_stopped()
    raise app.crash_reason or ObsmemError("Faust stopped")


async def _stop_app(app: BatchApp) -> None:
    try:
        await app.batches.leave()
    finally:
        await app.stop()


def _give_up() -> None:
    log.error("worker did not stop in time; what it had not finished will be read again")
    os._exit(1)
