"""Checks the brokers, the topics and the workers."""

import asyncio
from collections.abc import Iterator
from contextlib import closing

from obsmem.backends import open_backend
from obsmem.commands import READ_SECONDS
from obsmem.doctor.diagnosis import Diagnosis, fault, ok, warning
from obsmem.doctor.stores import check_archive, check_index
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka import checks
from obsmem_streams.kafka.cluster import Cluster, Layout
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.topics import names_of
from obsmem_streams.settings import Settings

_LONG_BACKLOG = 10_000


def examine(settings: Settings) -> Iterator[Diagnosis]:
    try:
        layout = asyncio.run(_layout(settings))
    except ObsmemError as error:
        remedy = "Check that Kafka runs, that `brokers` and the addresses that it advertises can be reached from here, "
        yield fault("brokers", error, remedy + "and the TLS and SASL settings. Topics and workers were not checked.")
        return
    yield ok("brokers", f"{layout.brokers} up, in cluster {layout.cluster_id}")
    usages: list[Usage] = []
    try:
        faults = asyncio.run(checks.check_topics(settings))
        is_whole = set(names_of(settings).values()) <= layout.topics.keys()
        for each in faults:
            yield (fault if each.is_fatal or not is_whole else warning)("topics", each.problem, each.remedy)
        if not faults:
            yield ok("topics", f"all {len(layout.topics)} under {settings.topic_prefix} are set up rightly")
        yield from (_workers(each, settings) for each in asyncio.run(checks.backlog(settings)))
        if is_whole and not any(each.is_fatal for each in faults):  # A client would create those that are missing.
            with closing(open_backend(settings)) as backend:
                usages = backend.usages(READ_SECONDS)
    except ObsmemError as error:
        yield fault("topics", error, "Look for a broker that is down, and compare this user's ACLs with the manual's.")
    if failing := [each.model_error for each in usages if each.model_error]:
        found = f"sessions whose latest job went without the model: {len(failing):,}, such as for this: {failing[-1]}"
        yield warning("model", found, "Run `obsmem doctor` with a jobs worker's settings.")
    deployment = f"{settings.topic_prefix}{layout.cluster_id}"
    yield check_archive(settings, deployment, usages)
    yield check_index(settings, deployment, settings.data_dir.expanduser() / "search" / f"{deployment}.sqlite")


async def _layout(settings: Settings) -> Layout:
    async with Cluster(settings) as cluster, reaching(settings):
        return await cluster.describe(names_of(settings).values())


def _workers(backlog: checks.Backlog, settings: Settings) -> Diagnosis:
    role = "jobs" if backlog.group.endswith("-jobs") else backlog.group.removeprefix(settings.topic_prefix)
    found = f"{backlog.group}: {backlog.members or 'none'} running, backlog {backlog.records:,}"
    if not backlog.members:
        return fault("workers", found, f"Run `obsmem worker`, or `obsmem worker --role {role}`.")
    if backlog.records > _LONG_BACKLOG:
        return warning("workers", found, f"If it is no shorter in a minute, read their logs, or add `{role}` workers.")
    return ok("workers", found)
