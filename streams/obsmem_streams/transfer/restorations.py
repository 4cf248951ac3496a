"""Fetches from the archive the state that a `restore` command names, since `step` does no I/O."""

from obsmem_schemas.events import Command
from obsmem_schemas.journal import Arrival, JournalRecord
from obsmem_schemas.transfer import Restoring
from obsmem_streams.archive import Archive


def import_id(record: JournalRecord | Command) -> str | None:
    """The id of the import that this record restores, if it is or carries a `restore` command."""
    command = record.command if isinstance(record, Arrival) else record
    return (
        command.reservation.id
        if isinstance(command, Command) and command.action == "restore" and command.reservation
        else None
    )


def with_restoration(archive: Archive, record: JournalRecord) -> JournalRecord:
    found = (name := import_id(record)) and archive.restoration(record.session, name)
    return Restoring(**dict(record), restoration=found) if found else record
