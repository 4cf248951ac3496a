"""Checks the archive and the search index, which every kind of deployment has."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from obsmem.doctor.diagnosis import Diagnosis, fault, ok, warning
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.archive import Archive
from obsmem_streams.originals import kept_entries
from obsmem_streams.search.choice import open_index
from obsmem_streams.settings import Settings

_SAMPLED_SESSIONS = 5


def check_archive(settings: Settings, deployment: str, usages: Sequence[Usage]) -> Diagnosis:
    """Looks for the originals of sessions that have been observed. If they are missing, it is the wrong archive."""
    observed = [each for each in usages if each.observed_through in kept_entries(each) and each.active_at]
    latest = sorted(observed, key=lambda each: each.active_at or 0)[-_SAMPLED_SESSIONS:]
    try:
        archive = Archive(settings, deployment)
        archive.probe()
        missing = [each for each in latest if not archive.ranges(each.session)]
        has_expired = archive.expired_at() is not None
    except ObsmemError as error:
        is_bucket = "://" in (settings.archive or "")
        cure = "the bucket's name, its policy and the AWS_ variables" if is_bucket else "its permissions and free space"
        return fault("archive", error, f"Check `archive`, and {cure}. obsmem must write, read, list and delete.")
    if not missing:
        return ok("archive", f"{archive.location} can be written and read")
    found = f"{archive.location} lacks the originals of {len(missing)} of the {len(latest)} latest observed sessions"
    if has_expired:
        return warning("archive", found, "They may have expired, by `originals_seconds`. If not, check `archive`.")
    return fault("archive", found, "Give every worker, server and client the same `archive`, or restore its files.")


def check_index(settings: Settings, deployment: str, file: Path) -> Diagnosis:
    if settings.opensearch_url:
        return _check_opensearch(settings, deployment)
    if not file.exists():
        return ok("index", "there is none on disk yet; a search builds what it needs")
    if damage := damage_in(file):
        return fault("index", f"{file} cannot be used: {damage}", "Delete it, and the next search builds it again.")
    return ok("index", f"{file} is sound")


def damage_in(database: Path) -> str | None:
    try:
        with closing(sqlite3.connect(database)) as db:
            [(verdict,)] = db.execute("PRAGMA quick_check(1)")
    except sqlite3.Error as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def _check_opensearch(settings: Settings, deployment: str) -> Diagnosis:
    try:
        with closing(open_index(settings, deployment, None)) as index:
            exists = index.exists()
    except ObsmemError as error:
        return fault("index", error, "Start OpenSearch, or correct `opensearch_url`. Only search needs it.")
    if exists or not settings.brokers:
        return ok("index", "OpenSearch answers")
    return warning("index", "OpenSearch answers, but has no index of ours", "Run `obsmem worker --role index`.")
