"""A Faust app for one role, whose agent takes batches."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import faust

from obsmem_schemas.limits import MIB
from obsmem_streams.kafka.connection import brokers, tls_context
from obsmem_streams.kafka.repairs import Batch, BatchApp
from obsmem_streams.kafka.services import Services

_PARTITIONS_AT_ONCE = 16


def make_app(services: Services, role: str, commit_seconds: float) -> BatchApp:
    """Each role is its own consumer group, so that roles can be deployed and scaled apart."""
    settings = services.settings
    context = tls_context(settings)
    credentials: Any = context and faust.SSLCredentials(context)
    if settings.sasl_username is not None:
        credentials = faust.SASLCredentials(
            username=settings.sasl_username,
            password=settings.sasl_password.get_secret_value(),
            mechanism=settings.sasl_mechanism,
            ssl_context=context,
        )
    app = BatchApp(
        settings.topic_prefix + role,
        broker=[f"kafka://{address}" for address in brokers(settings)],
        broker_credentials=credentials,
        broker_commit_interval=commit_seconds,
        broker_session_timeout=settings.session_timeout_seconds,
        broker_heartbeat_interval=min(1, settings.session_timeout_seconds / 4),
        broker_request_timeout=max(90, settings.session_timeout_seconds),
        broker_max_poll_records=4_000,
        consumer_max_fetch_size=MIB // 4,  # Compressed. A larger record still comes, alone.
        datadir=settings.data_dir.expanduser() / "faust",
        env_prefix="OBSMEM_FAUST_",  # Or bare variables such as BROKER_URL would override these arguments.
        key_serializer="raw",
        value_serializer="raw",
        loop=asyncio.get_running_loop(),
        store="memory://",  # RocksDB is written before the changelog, so after a crash it skips a replay.
        stream_recovery_delay=0,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,  # It would serve the table to anyone, on every interface.
    )
    app.services = services
    return app


def add_agent(app: BatchApp, topics: list[str], handler: Callable[[Batch], Awaitable[None]]) -> asyncio.Future[None]:
    """The future fails if the handler ever does. Faust would restart the agent; the worker must stop instead."""
    failure = app.batches.lanes.failure

    async def agent(stream: Any) -> None:
        async for batch in stream:
            try:
                await app.batches.handle(batch, handler)
            except Exception as error:
                if not failure.done():
                    failure.set_exception(error)

    app.agent(app.topic(*topics, acks=False), name=app.conf.id, concurrency=_PARTITIONS_AT_ONCE)(agent)
    return failure
