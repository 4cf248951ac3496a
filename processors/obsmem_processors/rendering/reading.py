"""Makes the view of a session's log and tail that one thread is shown."""

from obsmem_processors.rendering.beside import Beside
from obsmem_processors.rendering.conversation import arrange, message_of, visible
from obsmem_processors.rendering.thinking import as_seen
from obsmem_processors.rendering.view import View
from obsmem_processors.systems import is_passing, systems_in_force
from obsmem_schemas.context import Snapshot


def whole_view(snapshot: Snapshot, thread: str | None, beside: Beside) -> View:
    """A system message in mid-conversation keeps its place until it is observed, and then moves to the top."""
    log, tail = snapshot.log, visible(snapshot.tail, thread)
    systems = systems_in_force(log, thread)
    changed_at = max(log.changed_at, log.observed_through, *(entry.seq for entry in systems))
    if beside.has_prompt:
        # The agent's own prompt stands in for the session's, but not for what came among its messages.
        systems = [entry for entry in systems if entry.native or entry.native_archived]
    first_said = next((entry.seq for entry in tail if entry.role != "system"), None)
    movable = {entry.seq for entry in systems if entry.native or entry is not systems[0]}
    sent = [entry for entry in tail if entry.role == "system"]
    in_place = {
        each.seq for each in sent if first_said and first_said < each.seq and (each.seq in movable or is_passing(each))
    }
    shown = [entry for entry in tail if entry.role != "system" or entry.seq in in_place] if sent else tail
    return View(
        systems=tuple(message_of(entry) for entry in systems if entry.seq not in in_place),
        blocks=tuple(block for block in log.blocks if block.text),
        messages=arrange(as_seen(shown), changed_at),
        beside=beside,
    )
