"""Recall as an MCP server. A server cannot edit its host's history, so it offers no more than reading."""

from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from obsmem.integrations.recall import ARGUMENTS, DESCRIPTION, read_page
from obsmem.memory import Memory
from obsmem_schemas.errors import ObsmemError

__all__ = ["create_server", "serve"]

_CONTEXT_TOKENS = 20_000


def serve(memory: Memory, session: str | None = None) -> None:
    """Serves on standard input and output until the host closes them."""
    create_server(memory, session).run()


def create_server(memory: Memory, session: str | None = None) -> MCPServer:
    """With a `session` the tools reach that one alone. Without, they take a session's name and can list them."""
    server = MCPServer("obsmem", log_level="WARNING")
    read_only: dict[str, Any] = {
        "annotations": ToolAnnotations(read_only_hint=True, open_world_hint=False),
        "structured_output": False,
    }
    only_session = session

    def chosen(name: str | None) -> str:
        if only_session is not None and name not in (None, "", only_session):
            raise ToolError(f"this server reaches only the session {only_session!r}")
        if not (name := only_session or name):
            raise ToolError("give a session: the `sessions` tool lists them")
        return name

    which = Field(description="Leave this out." if session else "The name of a session.")

    @server.tool(description=DESCRIPTION, **read_only)
    def recall(
        session: Annotated[str | None, which] = None,
        entry: Annotated[int | None, _described("entry")] = None,
        lines: Annotated[str, _described("lines")] = "",
        path: Annotated[str, _described("path")] = "",
        grep: Annotated[str, _described("grep")] = "",
        tool: Annotated[str, _described("tool")] = "",
        since: Annotated[str, _described("since")] = "",
        until: Annotated[str, _described("until")] = "",
        page: Annotated[int, _described("page")] = 1,
    ) -> str:
        arguments = {"entry": entry, "lines": lines, "grep": grep, "tool": tool, "since": since, "until": until}
        try:
            return read_page(memory, chosen(session), arguments | {"path": path, "page": page})
        except ObsmemError as error:
            raise ToolError(str(error)) from None

    @server.tool(**read_only)
    def context(session: Annotated[str | None, which] = None, max_tokens: int = _CONTEXT_TOKENS) -> str:
        """Read a session's memory: its dated observations, then its newest messages."""
        try:
            return memory.context(chosen(session), max_tokens=max_tokens).text() or "[The session is empty.]"
        except ObsmemError as error:
            raise ToolError(str(error)) from None

    if session is None:

        @server.tool(**read_only)
        def sessions() -> str:
            """List the names of the sessions, one on each line."""
            return "\n".join(memory.sessions()) or "[There are no sessions.]"

    return server


def _described(argument: str) -> Any:
    return Field(description=ARGUMENTS[argument][1])
