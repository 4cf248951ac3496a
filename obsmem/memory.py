"""`Memory`, the class through which a program writes and reads sessions."""

import json
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime
from functools import partial
from typing import Any, Literal, Self, Unpack

from pydantic_core import to_jsonable_python

from obsmem import commands, erasing
from obsmem.arguments import MemorySettings
from obsmem.backends import open_backend
from obsmem.commands import JOB_SECONDS, READ_SECONDS, checked, session_name
from obsmem.context import Context
from obsmem.documents import Source, TagsArgument, add_and_wait, file_event
from obsmem.feed import feed_batches, feed_query, until_closed
from obsmem.open_requests import OpenRequests
from obsmem.transfer import PathOrStream, export_to, import_from
from obsmem_processors.fields import fields_by_name
from obsmem_processors.intake.parse import parse_event
from obsmem_processors.providers import ToolNames, to_events
from obsmem_schemas.context import Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.events import Event
from obsmem_schemas.feed import FeedItem
from obsmem_schemas.fields import Fields
from obsmem_schemas.limits import NESTING_LEVELS
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import RESULT_TOKENS, SearchQuery, SearchResults
from obsmem_schemas.transfer import Transferred
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings, load_settings


class Memory:
    """Embedded by default, on Kafka with `brokers=`, and over HTTP with `url=`. Threads may share one.

    Any setting can be given as an argument. The rest come from `OBSMEM_*` variables.

    >>> with Memory(data_dir="memory", observe_tokens=20_000) as memory:
    ...     memory.append("checkout", {"role": "user", "content": "Why is checkout slow?"})
    """

    def __init__(self, **settings: Unpack[MemorySettings]) -> None:
        loaded = load_settings(**settings)
        self._start(open_backend(loaded), loaded)

    @classmethod
    def _of(cls, backend: Backend, settings: Settings) -> Self:
        """For the server, whose backend is open already."""
        memory = cls.__new__(cls)
        memory._start(backend, settings)
        return memory

    def _start(self, backend: Backend, settings: Settings) -> None:
        self._settings = settings
        self._backend = backend
        self._tool_names = ToolNames()
        self._requests = OpenRequests()
        self._closed = False

    def append(
        self,
        session: str,
        *messages: Any,
        thread: str | None = None,
        format: str | None = None,
        reply_to: Context | None = None,
    ) -> None:
        """Takes events, or a provider's own messages, and returns once they are durable.

        `format` is "openai", "responses" or "anthropic", and is otherwise told from each message.
        If one is refused, this raises `InvalidEvent` and stores none.
        `reply_to` is the context that a reply answers. Claude's thinking needs it if several were rendered meanwhile.

        >>> memory.append("checkout", {"role": "tool", "tool": "logs", "content": "ERROR the pool is exhausted"})
        """
        if events := list(self._events(session, messages, thread, format)):
            self._backend.send(self._requests.answered(events, reply_to.saw() if reply_to else None))

    def add_document(
        self,
        session: str,
        path_or_bytes: Source,
        name: str | None = None,
        tags: TagsArgument | None = None,
        *,
        encoding: str | None = None,
        wait: bool = False,
    ) -> None:
        """Takes a PDF, DOCX, XLSX, PPTX, mail, HTML or text file, and returns once it is durable.

        A name that the session holds gets a new version, unless the bytes are the same. A file that cannot be read
        raises `UnreadableFile`. On Kafka a worker reads it, so there it becomes a dead letter, and raises with `wait`.

        >>> memory.add_document("acme", "supply.txt", tags={"year": "2026"})
        """
        event = file_event(session, path_or_bytes, name, tags, encoding, self._settings.max_event_bytes)
        if wait:
            add_and_wait(self._backend, event, JOB_SECONDS)
        else:
            self._backend.send([event])

    def documents(self, session: str, *, name: str = "*", tags: TagsArgument | None = None) -> list[Card]:
        """The card of each document's latest version, by name. `name` may be a glob.

        >>> names = [card.name for card in memory.documents("acme", tags={"year": "2026"})]
        """
        return self._backend.documents(session_name(session), checked(CardQuery, name=name, tags=tags), READ_SECONDS)

    def context(
        self,
        session: str,
        *,
        thread: str | None = None,
        max_tokens: int | None = None,
        beside: Mapping[str, Any] | None = None,
        timeout: float = READ_SECONDS,
    ) -> Context:
        """Includes all that this object has appended, or raises `Timeout`. It never waits for a model.

        `beside` is the rest of the request, such as `{"tools": tools}`. Its tokens and cache markers count too.

        >>> messages = memory.context("checkout", max_tokens=100_000).openai()
        """
        snapshot = self._backend.snapshot(session_name(session), timeout)
        if snapshot.usage.model_error:
            warnings.warn(f"obsmem is observing without the model: {snapshot.usage.model_error}", stacklevel=2)
        context = Context(snapshot, thread=thread, max_tokens=max_tokens, beside=beside)
        context._on_request = partial(self._requests.add, context.session, thread)
        return context

    def recall(
        self,
        session: str,
        entry: int | None = None,
        *,
        lines: str | None = None,
        path: str | None = None,
        grep: str | None = None,
        summary: bool = False,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        tool: str | None = None,
        thread: str | None = None,
        source: str | None = None,
        tags: TagsArgument | None = None,
        page: int | None = None,
    ) -> Recalled:
        """An original, its `lines` ("A:B"), or the hits of `grep`. Whole, unless a `page` is asked for.

        `path` is a JSON pointer, such as "/items/3". If it names a string, `lines` and `grep` work within that.
        With `summary`, all the hits of `grep` are counted and digested instead of listed.

        >>> memory.recall("checkout", 1).text
        'Never restart the ledger.'
        """
        filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tags}
        query = checked(
            RecallQuery, entry=entry, lines=lines, path=path, grep=grep, summary=summary, page=page, **filters
        )
        return self._backend.recall(session_name(session), query, READ_SECONDS)

    def search(
        self,
        query: str = "",
        sessions: str = "*",
        max_tokens: int = RESULT_TOKENS,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        tool: str | None = None,
        thread: str | None = None,
        source: str | None = None,
        tags: TagsArgument | None = None,
        timeout: float = JOB_SECONDS,
    ) -> SearchResults:
        """Finds plain words, or a "phrase", in the sessions that a glob names. With only filters, it lists entries.

        What is new is indexed first. Sessions that take longer than `timeout` are left out, and the results say so.

        >>> print(memory.search("restarting the ledger", "checkout").hits[0].session)
        checkout
        """
        filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tags}
        asked = checked(SearchQuery, query=query, sessions=sessions, max_tokens=max_tokens, **filters)
        return self._backend.search(asked, timeout)

    def remember(
        self,
        session: str,
        text: str,
        replaces: str | None = None,
        until: datetime | str | None = None,
        *,
        by: Literal["user", "assistant"] = "user",
    ) -> None:
        """Keeps a note word for word. Only a user's has a user's authority.

        `replaces` is an observation's id, or an entry such as "#12". `until` is a time, or a duration such as "2h".

        >>> memory.remember("checkout", "Page Ravi first.", until="2h")
        """
        commands.remember(self._backend, session_name(session), text, replaces, until, by)

    def flush(self, session: str | Iterable[str], *, timeout: float = JOB_SECONDS) -> None:
        """Observes the whole tail, and waits for that. Several sessions are far quicker together than in turn.

        On Kafka it waits behind a backlog, but raises `Timeout` after 30 s if no worker is running.

        >>> memory.flush("checkout")
        >>> memory.flush(memory.sessions())
        """
        commands.flush(self._backend, session, timeout)

    def forget(self, session: str, *, timeout: float = JOB_SECONDS) -> None:
        """Erases the session's state, context and archive.

        >>> memory.forget("checkout")
        """
        commands.forget(self._backend, session_name(session), timeout)

    def erase(
        self, session: str, document: str | None = None, entry: int | None = None, *, timeout: float = JOB_SECONDS
    ) -> int:
        """Erases every version of one document, or one entry, with all that was made of it. It cannot be undone.

        Returns how many entries went, and raises `NotFound` if the session has no such document or entry.

        >>> memory.erase("checkout", entry=2)
        1
        """
        return erasing.erase(self._backend, session_name(session), document, entry, timeout)

    def strike(self, session: str, observation_id: str) -> None:
        """Takes a wrong observation out of the log. Its sources can still be recalled.

        >>> line = memory.context("checkout").blocks[0].observations[0]
        >>> memory.strike("checkout", line.id)
        """
        commands.edit(self._backend, session_name(session), "strike", observation_id)

    def pin(self, session: str, observation_id: str) -> None:
        """Reflection keeps a pinned observation as it is.

        >>> line = memory.context("checkout").blocks[0].observations[0]
        >>> memory.pin("checkout", line.id)
        """
        commands.edit(self._backend, session_name(session), "pin", observation_id)

    def unpin(self, session: str, observation_id: str) -> None:
        """Lets reflection merge or drop an observation again.

        >>> line = memory.context("checkout").blocks[0].observations[0]
        >>> memory.unpin("checkout", line.id)
        """
        commands.edit(self._backend, session_name(session), "unpin", observation_id)

    def fields(self, session: str) -> Fields:
        """The latest value of each field that the setting `extractors` declares, by extractor and field.

        >>> incident = {name: field.value for name, field in memory.fields("checkout").get("incident", {}).items()}
        """
        return fields_by_name(self._backend.snapshot(session_name(session), READ_SECONDS).log.fields)

    def stats(self, session: str) -> Usage:
        """A session's counts: its events, their tokens, and what the model has cost.

        >>> memory.stats("checkout").events
        2
        """
        return self._backend.usage(session_name(session), READ_SECONDS)

    def sessions(self) -> list[str]:
        """The names of the sessions that hold anything, in order.

        >>> memory.sessions()
        ['checkout']
        """
        return sorted(usage.session for usage in self._backend.usages(READ_SECONDS) if usage.events)

    def subscribe(self, session: str | None = None) -> Iterator[Context]:
        """The new context whenever this session, or any, changes from now on, until `close`.

        Changes that come faster than they are taken arrive as one.

        >>> changes = memory.subscribe("checkout")
        >>> memory.append("checkout", {"role": "user", "content": "Any news?"})
        >>> next(changes).tail[-1].content
        'Any news?'
        """
        return (context for context in self._changes(session) if context)

    def feed(
        self, sessions: str = "*", after: FeedItem | str | None = None, *, follow: bool = False
    ) -> Iterator[FeedItem]:
        """Each new observation, state, card, extracted value, strike and erasure of the last seven days.

        `after` is an item or its `cursor`. It ends when there is no more, or with `follow` at `close`.

        >>> saved = None
        >>> for item in memory.feed("contracts/*", after=saved):
        ...     saved = item.cursor
        """
        return (item for items in self._feed(sessions, after, follow) for item in items)

    def export(self, sessions: str, file: PathOrStream, *, timeout: float = JOB_SECONDS) -> list[Transferred]:
        """Writes the sessions that a glob names, whole, to a path or a binary file.

        >>> written = memory.export("check*", "backup.jsonl.gz")
        """
        return export_to(self._backend, sessions, file, timeout)

    def import_(self, file: PathOrStream, *, replace: bool = False, timeout: float = JOB_SECONDS) -> list[Transferred]:
        """Brings in an export's sessions. If one exists it raises `Conflict`, or with `replace` erases it first.

        >>> written = memory.export("checkout", "backup.jsonl.gz")
        >>> restored = memory.import_("backup.jsonl.gz", replace=True)
        """
        return import_from(self._backend, file, replace, timeout)

    def close(self) -> None:
        """Jobs that a model has not finished stay stored, and go on when the memory is next opened.

        >>> memory.close()
        """
        if not self._closed:
            self._closed = True
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _changes(self, session: str | None) -> Generator[Context | None, None, None]:
        """Starts listening at once. A None marks a quiet second."""
        watch = self._backend.watch(session and session_name(session))
        next(watch)

        def contexts() -> Generator[Context | None, None, None]:
            try:
                with closing(watch):
                    for usages in watch:
                        yield from (self.context(usage.session) for usage in usages) if usages else [None]
                        if self._closed:
                            return
            except Exception:
                if not self._closed:  # Otherwise another thread closed the backend under this one.
                    raise

        return contexts()

    def _feed(self, sessions: str, after: FeedItem | str | None, follow: bool) -> Iterator[list[FeedItem]]:
        return until_closed(feed_batches(self._backend, feed_query(sessions, after), follow), lambda: self._closed)

    def _events(self, session: str, messages: Iterable[Any], thread: str | None, format: str | None) -> Iterator[Event]:
        for message in messages:
            try:
                events = [self._tool_names.fill(session, event) for event in to_events(message, format)]
                given = {"session": session} | ({} if thread is None else {"thread": thread})
                encoded = [json.dumps(each | given, ensure_ascii=False, default=to_jsonable_python) for each in events]
            except RecursionError:
                raise InvalidEvent(f"the event is nested more than {NESTING_LEVELS} levels deep") from None
            except (TypeError, ValueError) as error:
                raise InvalidEvent(str(error)) from None
            for text in encoded:
                # For a lone surrogate, `backslashreplace` writes JSON's own escape.
                yield parse_event(text.encode(errors="backslashreplace"), self._settings.max_event_bytes)
