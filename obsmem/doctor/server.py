"""Checks a server, from a client's side."""

from collections.abc import Iterator
from contextlib import closing

from obsmem.commands import READ_SECONDS
from obsmem.doctor.diagnosis import Diagnosis, fault, ok
from obsmem.http_backend import HttpBackend
from obsmem_schemas.errors import Forbidden, ObsmemError
from obsmem_schemas.http import Unauthorized
from obsmem_streams.settings import Settings


def examine(url: str, settings: Settings) -> Iterator[Diagnosis]:
    try:
        with closing(HttpBackend(url, settings)) as backend:
            sessions = sum(bool(each.events) for each in backend.usages(READ_SECONDS))
            backend.probe(READ_SECONDS)
    except (Unauthorized, Forbidden) as error:
        yield fault("server", error, "Set OBSMEM_API_TOKEN to the server's, or to one from `obsmem token add`.")
    except ObsmemError as error:
        yield fault("server", error, "Check `url` and that `obsmem serve` runs. Then run `obsmem doctor` beside it.")
    else:
        yield ok("server", f"it is ready; sessions: {sessions:,}. For what is behind it, run `obsmem doctor` there")
