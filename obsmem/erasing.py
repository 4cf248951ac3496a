"""Erases one document or entry, and waits until it is gone."""

import time

from obsmem.commands import JOB_SECONDS, READ_SECONDS, checked
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import NotFound, ObsmemError, Timeout
from obsmem_schemas.events import Command
from obsmem_streams.backend import Backend

_POLL_SECONDS = 0.02


def erase(backend: Backend, session: str, document: str | None, entry: int | None, timeout: float = JOB_SECONDS) -> int:
    """Returns how many entries went. The session looks for them, since some may still be on their way through Kafka."""
    command = checked(Command, session=session, action="erase", document=document, entry=entry)
    deadline = time.monotonic() + timeout
    before = backend.usage(session, min(timeout, READ_SECONDS))
    backend.send([command])
    after = backend.usage(session, timeout)
    asked = after.erasures_asked
    while after.erasures_done < min(asked, after.erasures_asked):  # `forget` starts the counts again.
        if time.monotonic() > deadline:
            raise Timeout(
                f"the erasure is stored and goes on, but waits for jobs after {timeout:g} s; is a jobs worker running?"
            )
        time.sleep(_POLL_SECONDS)
        after = backend.usage(session, READ_SECONDS)
    if after.failed_erasures > before.failed_erasures:
        raise ObsmemError("nothing was erased: the job failed, and its log says why. `forget` erases the whole session")
    count = max(after.erased_entries - before.erased_entries, 0)
    if not count and not _was_there(before, command.entry) and after.erasures_asked >= asked:
        raise NotFound(f"the session has no {f'document {document!r}' if command.document else f'entry {entry}'}")
    return count


def _was_there(usage: Usage, entry: int | None) -> bool:
    return entry is not None and usage.last_seq - usage.events < entry <= usage.last_seq
