"""Chooses where sessions live. Each choice is imported only when made, since Kafka's client is slow to load."""

from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings


def open_backend(settings: Settings, *, serving: bool = False) -> Backend:
    """A backend that is `serving` keeps its search index in a file, and up to date between searches."""
    if settings.url:
        from obsmem.http_backend import HttpBackend

        return HttpBackend(settings.url, settings)
    if settings.brokers:
        from obsmem_streams.kafka.backend import KafkaBackend

        return KafkaBackend(settings, serving=serving)
    from obsmem_streams.embedded.backend import EmbeddedBackend

    return EmbeddedBackend(settings, serving=serving)
