"""`obsmem demo`."""

import shlex
import shutil
import textwrap
from itertools import count

from obsmem import commands
from obsmem.cli.options import LOCATION, given, opened, with_settings
from obsmem.cli.output import context_tokens, print_table, printable, token_figures
from obsmem.cli.progress import progress
from obsmem.commands import JOB_SECONDS, READ_SECONDS
from obsmem.demo import incident
from obsmem_processors.phrases import counted
from obsmem_schemas.context import Snapshot
from obsmem_schemas.events import Event
from obsmem_schemas.observations import Observation
from obsmem_schemas.search import Excerpt, Hit, SearchQuery
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings, load_settings

_SESSION = "obsmem-demo"
_OPENING = (
    "An agent works on an outage. Its messages and tool outputs stream into obsmem. When enough have piled up, obsmem\n"
    '"observes": it condenses them into a log of short observations. It "reflects" to shorten that log in turn.\n'
)
_WORK = {"observation": "observes", "reflection": "reflects"}


@with_settings(*LOCATION, "model")
def demo(settings: Settings) -> None:
    """Run an invented incident through the pipeline, and show the result."""
    settings = load_settings(**incident.THRESHOLDS | given(settings))
    print(_OPENING, flush=True)
    with opened(settings) as backend:
        session = _unused_session(backend)
        with progress() as report:
            rows = []
            for scene in incident.scenes():
                report(scene.title)
                rows.append(_play(backend, session, scene))
        snapshot = backend.snapshot(session, READ_SECONDS)
        found = backend.search(SearchQuery(query=incident.SEARCH, sessions=session), READ_SECONDS)
    print_table(["time", "what happens", ">tokens so far", ">in context", "obsmem then"], rows)
    _print_memory(snapshot)
    if found.hits:
        _print_search(session, found.hits[0])
    _print_ending(settings, snapshot)


def _unused_session(backend: Backend) -> str:
    """A new one for each run, so that nothing is ever erased or added to."""
    names = (_SESSION if number == 1 else f"{_SESSION}-{number}" for number in count(1))
    return next(name for name in names if not backend.usage(name, READ_SECONDS).last_seq)


def _play(backend: Backend, session: str, scene: incident.Scene) -> list[str | int]:
    before = backend.snapshot(session, READ_SECONDS)
    common = {"session": session, "thread": scene.thread, "time": scene.time}
    if before.tail and before.tail[-1].thread != scene.thread:
        commands.flush(backend, session)  # As the quiet days in between would have done.
    backend.send([Event.model_validate(message | common) for message in scene.messages])
    commands.settle(backend, session, JOB_SECONDS)
    after = backend.snapshot(session, READ_SECONDS)
    causes = [moment.cause for moment in after.log.history[len(before.log.history) :]]
    work = ", ".join(_WORK[cause] for cause in dict.fromkeys(causes))
    return [f"{scene.time:%b %d %H:%M}", scene.title, after.usage.raw_tokens, context_tokens(after.usage), work]


def _print_memory(snapshot: Snapshot) -> None:
    lines = [line for block in snapshot.log.blocks for line in block.observations]
    print(f'\nThe new thread asks: "{incident.QUESTION}"')
    print(f"Its context starts with a log of {counted(len(lines), 'observation')}. Among them (# is the source entry):")
    for label, words in incident.LANDMARKS.items():
        line = next((each for each in lines if words in each.text), None)
        _print_wrapped(label, _observed(line) if line else "(not kept)")


def _observed(line: Observation) -> str:
    remark = f" [{line.remark}]" if line.remark else ""
    return f"#{line.sources[-1]} {line.tool or line.actor}: {line.text}{remark}"


def _print_search(session: str, hit: Hit) -> None:
    print("\nSearch reads the originals too, and tells how the earlier incident ended:")
    print(f"  $ obsmem search '{incident.SEARCH}' --sessions {session}")
    _print_wrapped(f"found on {hit.time:%b %d}", _excerpt(hit))
    conclusions = [each for each in hit.ending if each.role == "assistant"]
    for number, each in enumerate(conclusions):
        _print_wrapped("" if number else "how it ended", _excerpt(each))


def _excerpt(excerpt: Excerpt) -> str:
    count = f" ×{excerpt.count}" if excerpt.count > 1 else ""
    return f"#{excerpt.span.entry} {excerpt.tool or excerpt.role}{count}: {excerpt.text}"


def _print_ending(settings: Settings, snapshot: Snapshot) -> None:
    usage, defaults = snapshot.usage, Settings.model_fields
    has_model = any(block.author == "model" for block in snapshot.log.blocks)
    print(f"\n{token_figures(usage.raw_tokens, context_tokens(usage))} Generated logs shrink more than real ones.")
    print(
        f"It ran {'with a' if has_model else 'with no'} model, and was set to observe at {settings.observe_tokens:,} "
        f"new tokens and to reflect at a log of {settings.reflect_tokens:,} "
        f"(normally {defaults['observe_tokens'].default:,} and {defaults['reflect_tokens'].default:,})."
    )
    place = "".join(
        f" --{name.replace('_', '-')} {shlex.quote(str(value))}"
        for name, value in given(settings).items()
        if name in LOCATION
    )
    print(printable(f"See all of it with: obsmem context {usage.session}{place}"))
    print(printable(f"Or in a browser:    {settings.url or f'obsmem serve{place}'}"))


def _print_wrapped(label: str, text: str) -> None:
    lead = f"  {label:<18}"
    width = min(max(shutil.get_terminal_size((120, 24)).columns, 60), 120)
    print(
        textwrap.fill(
            printable(text),
            width,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_on_hyphens=False,
        )
    )
