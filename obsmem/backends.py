"""Chooses where sessions live. Each choice is imported only when made, since Kafka's client is slow to load."""

import os
import threading
import warnings
from typing import Any, cast

from obsmem_processors.intake.settings import IntakeSettings
from obsmem_streams.backend import Backend, SessionReader
from obsmem_streams.settings import Settings

_WORKERS_SETTINGS = {*IntakeSettings.model_fields, "model", "reflector_model", "extractors", "originals_seconds"} - {
    "max_event_bytes",
    "redact_patterns",
}


def open_backend(settings: Settings, *, serving: bool = False) -> Backend:
    """A backend that is `serving` keeps its search index in a file, and up to date between searches."""
    if serving:
        return _open(settings, serving=True)
    return cast(Backend, _OnePerProcess(settings))


def open_reader(settings: Settings) -> SessionReader:
    """A backend for a command that only reads. In embedded mode it starts much faster than a whole one."""
    if not (settings.url or settings.brokers or settings.originals_seconds):
        from obsmem_streams.embedded.reader import BriefReader

        if (reader := BriefReader(settings, lambda: _open(settings))).knows_format():
            return reader
        reader.close()
    return open_backend(settings)


def _open(settings: Settings, *, serving: bool = False) -> Backend:
    if settings.url:
        from obsmem.http_backend import HttpBackend

        return HttpBackend(settings.url, settings)
    if settings.brokers:
        from obsmem_streams.kafka.backend import KafkaBackend

        _warn_of_workers_settings(settings)
        return KafkaBackend(settings, serving=serving)
    from obsmem_streams.embedded.backend import EmbeddedBackend

    return EmbeddedBackend(settings, serving=serving)


def _warn_of_workers_settings(settings: Settings) -> None:
    """Warns of arguments that only workers use. Variables are let pass, since a fleet often shares them."""
    given = (name for name in settings.model_fields_set if f"OBSMEM_{name.upper()}" not in os.environ)
    if unused := ", ".join(sorted(_WORKERS_SETTINGS.intersection(given))):
        warnings.warn(f"on Kafka, the workers' own settings count, and not these: {unused}", stacklevel=7)


class _OnePerProcess:
    """A forked child has none of a backend's threads and shares its sockets, so it opens a backend of its own."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The parent's stays here untouched: closing it in the child would disturb the parent's sockets.
        self._by_process = {os.getpid(): _open(settings)}
        self._opening: dict[int, threading.Lock] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Copying and unpickling ask before there is a backend.
            raise AttributeError(name)
        if (process := os.getpid()) not in self._by_process:
            with self._opening.setdefault(process, threading.Lock()):
                if process not in self._by_process:
                    self._by_process[process] = _open(self._settings)
        return getattr(self._by_process[process], name)

    def close(self) -> None:
        if backend := self._by_process.get(os.getpid()):
            backend.close()
