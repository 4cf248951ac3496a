"""`step` does no I/O, so the state that a `restore` command names is fetched for it."""

from obsmem_schemas.events import Command
from obsmem_schemas.journal import Arrival, JournalRecord
from obsmem_schemas.transfer import Restoring
from obsmem_streams.archive import Archive


def import_id(record: JournalRecord | Command) -> str | None:
    """Of the import that it restores, if it is or carries such a command."""
    command = record.command if isinstance(record, Arrival) else record
    return (
        command.reservation.id
        if isinstance(command, Command) and command.action == "restore" and command.reservation
        else None
    )


def with_restoration(archive: Archive, record: JournalRecord) -> JournalRecord:
    found = (name := import_id(record)) and archive.restoration(record.session, name)
    return Restoring(**dict(record), restoration=found) if found else record
