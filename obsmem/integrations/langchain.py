"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import BaseMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from obsmem.async_memory import AsyncMemory
from obsmem.context import view_of
from obsmem.integrations import RecallTool, RememberTool
from obsmem.integrations.common import MAX_TOKENS, blocking, takes_note
from obsmem.integrations.history import Recorder, Said
from obsmem.integrations.langchain_markers import Markers
from obsmem.integrations.langchain_messages import render, said
from obsmem.integrations.models import traits
from obsmem.integrations.tool import Tool
from obsmem.memory import Memory
from obsmem_processors.rendering.view import hoisted

__all__ = ["MemoryMiddleware"]


class MemoryMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Records the agent's messages, gives the model the session's context in their place, and adds `recall`.

    `session` is a name, or a function from the run's `context` to one. The run's `thread_id` is the thread.
    With the glob `sessions`, `recall` reaches those too. `remember` adds the tool of that name.
    `cache=False` sets none of Claude's cache markers.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session: str | Callable[[Any], str],
        *,
        max_tokens: int = MAX_TOKENS,
        note: bool = True,
        sessions: str | None = None,
        remember: bool = False,
        cache: bool = True,
    ) -> None:
        self._memory = blocking(memory)
        self._session = session
        self._max_tokens = max_tokens
        self._note = note
        self._cache = cache
        self.tools = [self._offered(lambda name: RecallTool(memory, name, sessions=sessions))]
        if remember:
            self.tools = [*self.tools, self._offered(lambda name: RememberTool(memory, name))]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        recorder, history = self._recorder(), _history(request.messages)
        response = handler(self._with_context(request, recorder, history))
        recorder.reply(history, _history(response.result))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        recorder, history = self._recorder(), _history(request.messages)
        response = await handler(await asyncio.to_thread(self._with_context, request, recorder, history))
        await asyncio.to_thread(recorder.reply, history, _history(response.result))
        return response

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """A tool with `return_direct` ends the run, so no request brings its result."""
        if state["messages"] and isinstance(state["messages"][-1], ToolMessage):
            self._recorder().request(_history(state["messages"]))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_context(self, request: ModelRequest[Any], recorder: Recorder, history: list[Said]) -> ModelRequest[Any]:
        recorder.request(history)
        own = [message for message in request.messages if isinstance(message, SystemMessage)]
        beside = {
            "system": [message.content for message in (request.system_message, *own) if message and message.content],
            "tools": list(map(_definition, request.tools)),
            "cache_control": request.model_settings.get("cache_control"),
        }
        context = self._memory.context(
            recorder.session, thread=recorder.thread, max_tokens=self._max_tokens, beside=beside
        )
        view = hoisted(view_of(context, note=self._note and takes_note(context, request.model)))
        own += (SystemMessage(message.text) for message in view.systems)
        messages, model = render(view), request.model
        if self._cache and traits(model).cache_markers == "anthropic":
            model = Markers(view, messages).watching(model)
        return request.override(model=model, messages=[*own, *messages])

    def _recorder(self) -> Recorder:
        session = self._session if isinstance(self._session, str) else self._session(get_runtime().context)
        thread = get_config().get("configurable", {}).get("thread_id")
        return Recorder(self._memory, session, None if thread is None else str(thread))

    def _offered(self, tool_of: Callable[[str], Tool]) -> StructuredTool:
        """The session is known only once a run calls the tool."""

        def answer(**arguments: Any) -> str:
            return tool_of(self._recorder().session)(arguments)

        tool = tool_of("")
        return StructuredTool(name=tool.name, description=tool.description, args_schema=tool.parameters(), func=answer)


def _definition(tool: BaseTool | dict[str, Any]) -> dict[str, Any]:
    return tool if isinstance(tool, dict) else convert_to_openai_tool(tool) | (tool.extras or {})


def _history(messages: Sequence[BaseMessage]) -> list[Said]:
    return [said(message) for message in messages if not isinstance(message, SystemMessage)]
