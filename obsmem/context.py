"""What an agent sees of a session: the system message, the blocks, then the tail."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import dropwhile
from typing import Any, Literal, cast, get_args

from obsmem.results import AnthropicRequest, ChatMessage, ContextDict, ResponsesItem
from obsmem_processors.rendering import anthropic, chat, responses, text, vercel, wording
from obsmem_processors.rendering.beside import Beside
from obsmem_processors.rendering.fitting import ContextTooLarge, fit_view
from obsmem_processors.rendering.reading import whole_view
from obsmem_processors.rendering.thinking import fingerprint, judged
from obsmem_processors.rendering.view import View, hoisted
from obsmem_processors.subjects.present import open_now, untouched
from obsmem_schemas.context import Snapshot
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.events import Saw
from obsmem_schemas.observations import Block
from obsmem_schemas.subjects import OpenSubject

__all__ = ["Context", "ContextTooLarge", "Format"]

Format = Literal["text", "json", "openai", "responses", "anthropic", "vercel"]


class Context:
    """One reading of a session. It does not change as the session goes on.

    With `note=True` a provider's format ends with the note, after the cached prefix. The next request then
    extends this one only up to the note.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        thread: str | None = None,
        max_tokens: int | None = None,
        now: datetime | None = None,
        beside: Mapping[str, Any] | None = None,
    ) -> None:
        if max_tokens is not None and max_tokens < 1:
            raise InvalidRequest(f"max_tokens must be at least 1, not {max_tokens}")
        self._log = log = snapshot.log
        self._through = snapshot.usage.last_seq
        self._on_request: Callable[[Saw], None] | None = None
        view = whole_view(snapshot, thread, _beside(beside))
        blocks = view.blocks
        self._now = now = now or datetime.now(UTC)
        self._unobserved = tuple(dropwhile(lambda entry: entry.seq <= log.observed_through, snapshot.tail))
        note = wording.note(blocks, log.task, now, untouched(log, self._unobserved, now)) if blocks else None
        view = replace(view, note=note)
        if note and max_tokens is not None and view.tokens() + view.beside.tokens > max_tokens:
            # The log says what is open too, and must not give way to a repeat of itself.
            view = replace(view, note=wording.note(blocks, log.task, now))
        self._view = fit_view(view, max_tokens)

    @property
    def session(self) -> str:
        return self._log.session

    @property
    def generation(self) -> int:
        return self._log.generation

    @property
    def observed_through(self) -> int:
        """The last entry that the blocks cover."""
        return self._log.observed_through

    @property
    def system(self) -> str | None:
        """The system messages that stand, with a blank line between each two."""
        systems = hoisted(self._view).systems
        return "\n\n".join(message.text for message in systems) if systems else None

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self._view.blocks

    @cached_property
    def tail(self) -> tuple[Entry, ...]:
        """The entries that are shown, in order of arrival."""
        entries = (message.entry for message in self._view.messages if message.entry)
        return tuple(sorted(entries, key=lambda entry: entry.seq))

    @property
    def note(self) -> str | None:
        """Today's date, the age of the dated sections, the current task and what is open. None without blocks."""
        return self._view.note

    @cached_property
    def state(self) -> tuple[OpenSubject, ...]:
        """The looks that last showed trouble, the alerts that are firing and the orders in force, in any thread."""
        return open_now(self._log, self._unobserved, self._now)

    @cached_property
    def tokens(self) -> int:
        """The most that any format takes, with the note."""
        return self._view.tokens()

    def saw(self, *, note: bool = False) -> Saw:
        """What a reply to this context has seen, for a producer that writes events itself. `append` needs none.

        >>> event = {"role": "assistant", "content": "It is the pool.", "saw": context.saw().model_dump()}
        """
        return Saw(through=self._through, prefix=fingerprint(self._view if note else replace(self._view, note=None)))

    def text(self) -> str:
        """All of it as one text, ending with the note.

        >>> prompt = f"{context.text()} What should we do?"
        """
        return text.render(self._view)

    def to_dict(self) -> ContextDict:
        """The blocks with their observations, and the tail's entries, as JSON values.

        >>> context.to_dict()["tail"][-1]["content"]
        'Why is checkout slow?'
        """
        return {
            "session": self.session,
            "generation": self.generation,
            "version": self._log.version,
            "observed_through": self.observed_through,
            "system": self.system,
            "blocks": [block.model_dump(mode="json", exclude_none=True) for block in self.blocks],
            "tail": [entry.model_dump(mode="json", exclude_none=True) for entry in self.tail],
            "note": self.note,
            "state": [subject.model_dump(mode="json", exclude_none=True) for subject in self.state],
        }

    def openai(self, *, note: bool = False, cache: bool = False) -> list[ChatMessage]:
        """Chat Completions `messages`. `cache` adds `prompt_cache_breakpoint`, which older models refuse.

        >>> context.openai()[-1]
        {'role': 'user', 'content': 'Why is checkout slow?'}
        """
        return cast(list[ChatMessage], chat.render(view_of(self, note), cache=cache))

    def responses(self, *, note: bool = False, cache: bool = False) -> list[ResponsesItem]:
        """Responses `input`. `cache` adds `prompt_cache_breakpoint`, which older models refuse.

        >>> context.responses()[-1]
        {'role': 'user', 'content': 'Why is checkout slow?'}
        """
        return cast(list[ResponsesItem], responses.render(view_of(self, note), cache=cache))

    def anthropic(self, *, note: bool = False, cache: bool = True) -> AnthropicRequest:
        """The `system` and `messages` arguments of a request. `cache` uses the markers that `beside` has left.

        >>> request = {"model": "claude-sonnet-5", "max_tokens": 4096, **context.anthropic()}
        """
        return cast(AnthropicRequest, anthropic.render(view_of(self, note), cache=cache))

    def render(self, format: str, *, note: bool = False, cache: bool | None = None) -> Any:
        """The text or JSON value of a format, by its name. Without `cache`, markers are as its own method sets them.

        >>> context.render("openai") == context.openai()
        True
        """
        match format:
            case "text":
                return self.text()
            case "json":
                return self.to_dict()
            case "openai" | "responses" | "anthropic":
                return getattr(self, format)(note=note, **({} if cache is None else {"cache": cache}))
            case "vercel":
                view = view_of(self, note)
                return vercel.render(replace(view, beside=Beside(markers=0)) if cache is False else view)
        raise InvalidRequest(f"unknown format {format!r}: use one of {', '.join(get_args(Format))}")

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Context of {self.session!r}: {len(self.blocks)} blocks, {len(self.tail)} entries in the tail>"


def view_of(context: Context, note: bool, *, is_request: bool = True) -> View:
    """For adapters that render to a framework's own classes."""
    view = context._view if note else replace(context._view, note=None)
    awaits_reply = bool(view.messages) and view.messages[-1].entry is not None and view.messages[-1].role != "assistant"
    if is_request and context._on_request and awaits_reply:
        context._on_request(context.saw(note=note))
    return judged(view)


def _beside(rest: Mapping[str, Any] | None) -> Beside:
    try:
        return Beside.of(rest) if rest else Beside()
    except (ValueError, AttributeError) as error:
        raise InvalidRequest(f"beside must map a request's other arguments to JSON values: {error}") from None
