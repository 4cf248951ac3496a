"""Checks each part of a deployment, as this process's settings see it. It creates no topics and changes no session."""

from collections.abc import Iterator

from obsmem.doctor import local, models
from obsmem.doctor.diagnosis import Diagnosis
from obsmem_streams.settings import Settings


def examine(settings: Settings) -> Iterator[Diagnosis]:
    if settings.url:
        from obsmem.doctor import server

        yield from server.examine(settings.url, settings)
        return
    if settings.brokers:
        from obsmem.doctor import kafka

        yield from kafka.examine(settings)
    else:
        yield from local.examine(settings)
    yield from models.examine(settings)
