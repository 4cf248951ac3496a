"""The one tool with which an agent searches its memory and reads the originals."""

import glob
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from obsmem.async_memory import AsyncMemory
from obsmem.commands import READ_SECONDS, checked
from obsmem.integrations.common import blocking
from obsmem.integrations.tool import Arguments, Tool, schema_of
from obsmem.memory import Memory
from obsmem_processors.documents.wording import cards_text
from obsmem_processors.intake.admit import RECALL_TOOL
from obsmem_processors.recall import expired_note, page_of
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.recall import Recalled, RecallQuery

DESCRIPTION = (
    "Search your memory, or read its original messages and tool outputs. Give `query` for the best matches, "
    "`grep` for every exact match or their count, or `entry` to read one. Entries are numbered after #."
)
ARGUMENTS: Arguments = {
    "query": ("string", 'Plain words, or a "phrase".'),
    "grep": ("string", "Exact text, ignoring case and spacing."),
    "entry": ("integer", "An entry's number."),
    "lines": ("string", "Its lines, such as 120:180."),
    "path": ("string", "Its JSON value, such as /items/3."),
    "tool": ("string", "Only this tool's outputs."),
    "documents": ("string", "Lists documents' cards: a name, or * for all."),
    "source": ("string", "Only this document."),
    "tags": ("string", "Only these, as k=v,k=v."),
    "since": ("string", "ISO 8601. Alone, it lists what happened."),
    "until": ("string", "ISO 8601."),
    "page": ("integer", "Of a long answer, from 1."),
}
_SESSION: Arguments = {"session": ("string", "The session that a match names. `query` searches all by default.")}
_FILTERS = ("tool", "source", "tags", "since", "until")
NOTHING = "[Nothing found.]"


def parameters() -> dict[str, Any]:
    return schema_of(ARGUMENTS)


def read_page(memory: Memory, session: str, arguments: Mapping[str, Any]) -> str:
    return RecallTool(memory, session).answer(arguments)


class RecallTool(Tool):
    """Its reach is fixed here: nothing that a model writes can open a session but this one and those of `sessions`."""

    name = RECALL_TOOL
    description = DESCRIPTION

    def __init__(self, memory: Memory | AsyncMemory, session: str, *, sessions: str | None = None) -> None:
        """`sessions` is a glob, such as "prod/*"."""
        self._memory = blocking(memory)
        self._session = session
        self._sessions = sessions
        self.arguments = ARGUMENTS | _SESSION if sessions else ARGUMENTS

    def _answer(self, given: dict[str, Any]) -> str:
        named = given.pop("session", None)
        if named not in (None, self._session) and not fnmatchcase(str(named), str(self._sessions)):
            raise InvalidRequest(f"this tool reaches only {self._session!r} and {self._sessions!r}")
        session = self._session if named is None else str(named)
        if isinstance(tags := given.get("tags"), str):
            given["tags"] = [each for each in tags.split(",") if each.strip()]
        name = given.pop("documents", None)
        if name and given.keys().isdisjoint({"entry", "grep", "query"}):
            cards = self._memory.documents(session, name=name, tags=given.get("tags"))
            return _paged(page_of(cards_text(cards), checked(RecallQuery, entry=1, page=given.get("page", 1)).page))
        if name and name != "*":
            given.setdefault("source", name)
        if "entry" in given or "grep" in given or given.keys() - {"page", "lines"} == {"source"}:
            given.pop("query", None)
            return self._read(session, given)
        if given.keys().isdisjoint({"query", *_FILTERS}):
            raise InvalidRequest("give an entry, a query, or text to grep for")
        sessions = self._sessions if self._sessions and named is None else glob.escape(session)
        filters: dict[str, Any] = {name: given.get(name) for name in _FILTERS}
        found = self._memory.search(given.get("query", ""), sessions, timeout=READ_SECONDS, **filters)
        return found.text or NOTHING

    def _read(self, session: str, given: dict[str, Any]) -> str:
        page = given.pop("page", None)
        found = self._memory.recall(session, **given, page=page or 1)
        if "grep" in given and page is None and (found.pages > 1 or found.is_cut):
            counted = self._memory.recall(session, **given, summary=True, page=1)
            return f"{counted.text}[Too many to list at once. Repeat the call with page=1 to list them.]"
        return _paged(found)


def _paged(found: Recalled) -> str:
    about = f" This is {found.about}." if found.about else ""
    about += f" {expired_note(found.expired)}" if found.expired else ""
    if found.pages == 1:
        return f"{found.text}\n[{about.lstrip()}]" if about else found.text or NOTHING
    more = f" Repeat the call with page={found.page + 1} for more." if found.page < found.pages else ""
    return f"{found.text}\n[Page {found.page} of {found.pages}.{more}{about}]"
