"""`obsmem add`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from obsmem.cli.delivery import Delivery
from obsmem.cli.options import LOCATION, SessionArgument, TagOption, opened, with_settings
from obsmem.cli.output import complain, printable, say
from obsmem.cli.progress import bar, progress
from obsmem.cli.text_input import STANDARD_INPUT
from obsmem.commands import JOB_SECONDS, READ_SECONDS, checked
from obsmem.documents import file_event, refusals
from obsmem_processors.phrases import counted
from obsmem_schemas.context import Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.errors import InvalidEvent, InvalidRequest, Timeout
from obsmem_streams.settings import Settings

_PATIENCE_SECONDS = 15.0


@with_settings(*LOCATION, "model", "read_images", "redact", "max_event_bytes")
def add(
    settings: Settings,
    session: SessionArgument,
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Files or folders; - is stdin.")],
    tag: TagOption = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="For one file. By default its own.")
    ] = None,
    flush: Annotated[bool, typer.Option("--flush", help="Observe them now, which finishes their cards.")] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of plain text, such as cp1252.")] = None,
) -> None:
    """Add documents: PDF, DOCX, XLSX, PPTX, mail, HTML and text."""
    tags, named = checked(CardQuery, tags=tag).tags, _named(files, name)
    refused = 0
    with opened(settings) as backend, progress() as report:
        delivery = Delivery(backend, report)
        delivery.include(session)
        for done, (own_name, path) in enumerate(named.items()):
            report(f"{bar(done, len(named))} {printable(own_name)}")
            source = sys.stdin.buffer if path == STANDARD_INPUT else path
            try:
                backend.send([file_event(session, source, own_name, tags, encoding, settings.max_event_bytes)])
            except InvalidEvent as cause:
                complain(cause)
                refused += 1
        if flush:
            delivery.flush()
        before, after = delivery.before[session], _settled(delivery, flush or not (settings.brokers or settings.url))
        letters = refusals(backend, before, after) if after else []
        cards = backend.documents(session, CardQuery(), READ_SECONDS) if after else []
    for reason in letters:
        complain(reason)
    if after:
        new = [card for card in cards if card.entry > before.last_seq and card.name in named]
        _summarise(session, new, after.repeats - before.repeats, refused + len(letters))
    if refused or letters:
        raise typer.Exit(1)


def _named(files: Sequence[str], name: str | None) -> dict[str, str]:
    """The path of each name. A file in a folder is named from there, unless two would then replace each other."""
    found = {path: own for given in files for own, path in _files_in(given)}
    if not found:
        raise InvalidRequest("there are no files to add")
    if name and len(found) > 1:
        raise InvalidRequest(f"--name goes with one file, and there are {len(found):,}")
    uses = Counter(found.values())
    return {name or (own if uses[own] == 1 else Path(path).as_posix()): path for path, own in found.items()}


def _files_in(given: str) -> Iterator[tuple[str, str]]:
    """Without hidden files, and the lock files of Office."""
    if given == STANDARD_INPUT or not Path(given).is_dir():
        yield "" if given == STANDARD_INPUT else Path(given).name, given
        return
    for folder, folders, files in os.walk(given, onerror=_fail):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        for path in sorted(Path(folder, each) for each in files if not each.startswith((".", "~$"))):
            if path.is_file() or not path.exists():  # A pipe would never end, and a broken link is reported.
                yield path.relative_to(given).as_posix(), str(path)


def _fail(error: OSError) -> None:
    raise error


def _settled(delivery: Delivery, must_wait: bool) -> Usage | None:
    try:
        return delivery.settle(JOB_SECONDS if must_wait else _PATIENCE_SECONDS)[0]
    except Timeout:
        if must_wait:
            raise
    say("The files are stored, but the workers have not finished them. Any that they refuse go to the dead letters.")
    return None


def _summarise(session: str, added: Sequence[Card], unchanged: int, refused: int) -> None:
    for card in added:
        for part in card.unread:
            complain(f"{card.name}: not read: {part}")
    versions = sum(card.version > 1 for card in added)
    as_versions = "is a new version" if versions == 1 else "are new versions"
    counts = {as_versions: versions, "unchanged": unchanged, "refused": refused}
    others = "".join(f"; {count:,} {what}" for what, count in counts.items() if count > 0)
    print(printable(f"Added {counted(len(added), 'document')} to session {session!r}{others}."))
