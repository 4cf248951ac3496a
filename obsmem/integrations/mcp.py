"""Search and recall as an MCP server. A server cannot edit its host's history, so it records none of that."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from obsmem.commands import READ_SECONDS
from obsmem.integrations import RememberTool
from obsmem.integrations.recall import ARGUMENTS, NOTHING, read_page
from obsmem.memory import Memory
from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.search import RESULT_TOKENS

__all__ = ["create_server", "serve"]

_CONTEXT_TOKENS = 20_000


def serve(memory: Memory, session: str | None = None, *, sessions: str | None = None, remember: bool = False) -> None:
    """Serves on standard input and output until the host closes them."""
    create_server(memory, session, sessions=sessions, remember=remember).run()


def create_server(
    memory: Memory, session: str | None = None, *, sessions: str | None = None, remember: bool = False
) -> MCPServer:
    """The tools reach `session`, and those of the glob `sessions`. With neither, they reach all."""
    server = MCPServer("obsmem", log_level="WARNING")
    read_only: dict[str, Any] = {
        "annotations": ToolAnnotations(read_only_hint=True, open_world_hint=False),
        "structured_output": False,
    }
    own, others = session, sessions or (None if session else "*")

    def chosen(name: str | None) -> str:
        if not (name := name or own):
            raise ToolError("give a session: the `sessions` tool lists them")
        if name != own and not (others and fnmatchcase(name, others)):
            reach = f"the sessions {others!r}" if others else f"the session {own!r}"
            raise ToolError(f"this server reaches only {reach}")
        return name

    def searched(name: str | None) -> str:
        if others and not name:
            return others
        return name if name and others == "*" else glob.escape(chosen(name))

    which = Field(description="The name of a session." if others else "Leave this out.")

    @server.tool(**read_only)
    def search(
        query: Annotated[str, _described("query")] = "",
        session: Annotated[str | None, Field(description="By default, all that you may read.")] = None,
        tool: Annotated[str, _described("tool")] = "",
        since: Annotated[str, _described("since")] = "",
        until: Annotated[str, _described("until")] = "",
        thread: str = "",
        source: str = "",
        tags: Annotated[str, _described("tags")] = "",
        max_tokens: int = RESULT_TOKENS,
    ) -> str:
        """Find what memory holds, best first."""
        filters: dict[str, Any] = {"tool": tool, "since": since or None, "until": until or None, "thread": thread}
        filters |= {"source": source, "tags": [each for each in tags.split(",") if each.strip()]}
        with _explained():
            return memory.search(query, searched(session), max_tokens, timeout=READ_SECONDS, **filters).text or NOTHING

    @server.tool(**read_only)
    def recall(
        session: Annotated[str | None, which] = None,
        entry: Annotated[int | None, _described("entry")] = None,
        lines: Annotated[str, _described("lines")] = "",
        path: Annotated[str, _described("path")] = "",
        grep: Annotated[str, _described("grep")] = "",
        tool: Annotated[str, _described("tool")] = "",
        since: Annotated[str, _described("since")] = "",
        until: Annotated[str, _described("until")] = "",
        documents: Annotated[str, _described("documents")] = "",
        source: Annotated[str, _described("source")] = "",
        tags: Annotated[str, _described("tags")] = "",
        page: Annotated[int | None, _described("page")] = None,
    ) -> str:
        """Read an original by its `entry`, the number after #, or `grep` for every exact match or their count."""
        arguments = {"entry": entry, "lines": lines, "path": path, "grep": grep, "page": page}
        arguments |= {"documents": documents, "source": source, "tags": tags}
        with _explained():
            return read_page(memory, chosen(session), arguments | {"tool": tool, "since": since, "until": until})

    @server.tool(**read_only)
    def context(session: Annotated[str | None, which] = None, max_tokens: int = _CONTEXT_TOKENS) -> str:
        """Read a session's memory: its dated observations, then its newest messages."""
        with _explained():
            return memory.context(chosen(session), max_tokens=max_tokens).text() or "[The session is empty.]"

    if others:

        @server.tool(name="sessions", **read_only)
        def list_sessions() -> str:
            """List the names of the sessions, one on each line."""
            names = (name for name in memory.sessions() if name == own or fnmatchcase(name, others))
            return "\n".join(names) or "[There are no sessions.]"

    if remember:

        @server.tool(name=RememberTool.name, description=RememberTool.description, structured_output=False)
        def keep_note(
            text: Annotated[str, _described("text")],
            replaces: Annotated[str, _described("replaces")] = "",
            until: Annotated[str, Field(description=RememberTool.arguments["until"][1])] = "",
            session: Annotated[str | None, Field(description="Leave this out." if own else "Its name.")] = None,
        ) -> str:
            if own and session not in (None, "", own):
                raise ToolError(f"this server writes only to the session {own!r}")
            with _explained():
                return RememberTool(memory, chosen(session)).answer(
                    {"text": text, "replaces": replaces, "until": until}
                )

    return server


def _described(argument: str) -> Any:
    return Field(description=(RememberTool.arguments | ARGUMENTS)[argument][1])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ObsmemError as error:
        raise ToolError(str(error)) from None
