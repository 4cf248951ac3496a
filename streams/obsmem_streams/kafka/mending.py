"""Takes new topics into use, before a worker starts its roles.

What a deleted topic held is made again from the others. Only then is its new id recorded, so a worker that dies
halfway leaves the work to the next. Several may do it at once, as every record that they write may be repeated.
"""

import asyncio
from dataclasses import replace

import structlog

from obsmem_schemas.context import Usage
from obsmem_schemas.epochs import EPOCH_POSITIONS
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.epochs import Epochs, to_epochs
from obsmem_streams.kafka.reach import Reach
from obsmem_streams.kafka.refilling import has_contexts, read_table, refill_context, refill_jobs, refill_journal
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.topics import Topic

log = structlog.get_logger()


async def take_into_use(services: Services) -> Services:
    if all(topic.is_recorded for topic in services.topics.every):
        return services
    changelog, reach = services.topics.sessions_changelog, Reach(services.topics)
    usages: list[Usage] = []
    for partition in range(changelog.partitions):
        for head in filter(None, (each.head for each in await read_table(services, partition, only_heads=True))):
            reach.add(partition, head.usage)
            usages.append(head.usage)
    if not changelog.is_recorded and (changelog.epoch or not usages):
        await _refuse_without_state(services)
    services = await _numbered(services, reach)
    if lost := await _lost(services, usages):
        log.warning("topics were deleted, and are being mended", topics=sorted(topic.name for topic in lost))
        await _refill(services, lost, usages)
    topics = services.topics
    await services.publisher.publish([to_epochs(topics.epochs, each) for each in topics.every if not each.is_recorded])
    return services


async def _lost(services: Services, usages: list[Usage]) -> set[Topic]:
    """The topics that have lost their records. If `epochs` was deleted too, only the sessions' table shows it."""
    topics = services.topics
    new = {topic for topic in topics.every if not topic.is_recorded}
    lost = {topic for topic in new if topic.epoch}
    if usages and topics.context in new - lost and not await has_contexts(services, usages):
        lost.add(topics.context)
    if any(usage.pending_jobs for usage in usages):
        for topic in (new - lost) & {topics.observer_jobs, topics.reflector_jobs}:
            if not any((await services.cluster.ends(topic.places)).values()):
                lost.add(topic)
    return lost


async def _refill(services: Services, lost: set[Topic], usages: list[Usage]) -> None:
    topics = services.topics
    has_lost_jobs = not lost.isdisjoint({topics.journal, topics.observer_jobs, topics.reflector_jobs})
    if has_lost_jobs or topics.context in lost:
        for partition in range(topics.sessions_changelog.partitions):
            sessions = [stored for stored in await read_table(services, partition) if stored.head]
            if topics.context in lost:
                await refill_context(services, partition, sessions)
            if has_lost_jobs:
                await refill_jobs(services, partition, sessions)
    if topics.journal in lost:
        await refill_journal(services, {usage.session: usage.marks for usage in usages})


async def _numbered(services: Services, reach: Reach) -> Services:
    """Gives a topic a later epoch if the sessions' marks are beyond its end, as they may be after an upgrade."""
    ahead = await reach.beyond_ends(services.cluster)
    renumbered = {
        field: replace(topic, epoch=ahead[topic] // EPOCH_POSITIONS + 1)
        for field, topic in vars(services.topics).items()
        if isinstance(topic, Topic) and topic in ahead and not topic.is_recorded
    }
    return replace(services, topics=replace(services.topics, **renumbered))  # type: ignore[arg-type]


async def _refuse_without_state(services: Services) -> None:
    """Sessions would be numbered from 1 again, and their new entries mistaken for the old."""
    topics, changelog = services.topics, services.topics.sessions_changelog
    is_shown = any((await services.cluster.ends(topics.context.places)).values())
    if not is_shown and await asyncio.to_thread(services.archive.is_empty):
        return
    if (await Epochs.read(services.settings, topics.epochs.name)).has(changelog.name, changelog.id):
        return  # Another worker has started meanwhile, and this is its work.
    if is_shown:
        raise ObsmemError(
            f"{changelog.name} has lost the sessions' state. Save the sessions with `obsmem export`, "
            "and import them under a new topic_prefix, with a new archive"
        )
    raise ObsmemError(
        f"the archive at {services.archive.location} holds originals of sessions that these topics do not; "
        "empty it, or name another"
    )
