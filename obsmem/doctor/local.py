"""Checks embedded mode."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from obsmem.doctor.diagnosis import Diagnosis, fault, ok, warning
from obsmem.doctor.stores import check_archive, check_index, damage_in
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.limits import MIB
from obsmem_streams.embedded.store import Store
from obsmem_streams.settings import Settings

_LEAST_FREE_BYTES = 256 * MIB


def examine(settings: Settings) -> Iterator[Diagnosis]:
    folder = settings.data_dir.expanduser().resolve()
    file = folder / "obsmem.sqlite"
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))  # noqa: PTH110 - never raises.
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        yield fault("storage", f"{nearest} is not a folder that this user can write to", "Correct that, or `data_dir`.")
        return
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        report = fault if free < MIB else warning
        yield report("storage", f"its disk has {free // MIB} MiB free", "Make room: without it, only reads work.")
        if free < MIB:
            return  # Every other check would fail for the same cause.
    usages: list[Usage] = []
    if not file.exists():
        yield ok("storage", f"embedded, with nothing in {folder} yet")
    elif damage := damage_in(file):
        yield fault("storage", f"{file} is damaged: {damage}", "Restore the folder from a backup, or import an export.")
    else:
        try:
            usages, waiting = _read(file)
        except ObsmemError as error:
            yield fault("storage", error, "Use the obsmem that wrote it, as a user who may write to it.")
        else:
            yield ok("storage", f"embedded: {file} is sound; sessions: {sum(bool(each.events) for each in usages):,}")
            if waiting and not settings.has_model:
                found = f"jobs that wait for a model: {waiting:,}"
                yield warning("workers", found, "They go on once a process with `model` set opens this memory.")
    if folder.exists() or settings.archive:
        yield check_archive(settings, "embedded", usages)
    yield check_index(settings, f"{socket.gethostname()}:{folder}", folder / "search.sqlite")


def _read(file: Path) -> tuple[list[Usage], int]:
    """Reads the file directly, since opening a backend would run the jobs that wait."""
    with closing(Store(file)) as store:
        rows = store.query("SELECT value FROM context WHERE kind = 'usage'")
        [(waiting,)] = store.query("SELECT count(*) FROM jobs WHERE session IN (SELECT name FROM model_sessions)")
    return [Usage.model_validate_json(value) for (value,) in rows], waiting
