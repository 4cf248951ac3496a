"""A running worker's watch over its topics."""

import asyncio
import time
from contextlib import suppress

import structlog

from obsmem_schemas.errors import Unavailable
from obsmem_streams import metrics
from obsmem_streams.kafka.checks import Fault, setting_faults
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.topics import names_of
from obsmem_streams.settings import Settings

log = structlog.get_logger()

_IDENTITY_SECONDS = 2
_SETTINGS_SECONDS = 60
_OPERATOR_SECONDS = 10


async def watch_topics(services: Services) -> None:
    """Says what is wrong with them whenever that changes. Raises `TopicReplaced` if one is deleted."""
    said: list[Fault] = []
    check_at = 0.0
    while True:
        await services.identities.confirm(services.topics.every)
        if time.monotonic() > check_at:
            with suppress(Unavailable):
                faults = await setting_faults(services.settings, services.cluster)
                for fault in (each for each in faults if each not in said):
                    log.warning("a topic needs attention", problem=fault.problem, remedy=fault.remedy)
                metrics.TOPIC_FAULTS.set(len(faults))
                said, check_at = faults, time.monotonic() + _SETTINGS_SECONDS
        await asyncio.sleep(_IDENTITY_SECONDS)


async def wait_for_operator(settings: Settings) -> None:
    """Waits a while for deleted topics to come back, since an operator may be about to create them."""
    names = {*names_of(settings).values(), *filter(None, [settings.plain_topic])}
    with suppress(TimeoutError, Unavailable):
        async with asyncio.timeout(_OPERATOR_SECONDS), Cluster(settings) as cluster:
            while (await cluster.describe(names)).topics.keys() != names:
                await asyncio.sleep(0.2)
