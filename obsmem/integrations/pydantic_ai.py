"""A capability for pydantic-ai's `Agent`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult, FunctionToolset, RunContext
from pydantic_ai import Tool as FunctionTool
from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart
from pydantic_ai.models import ModelRequestContext

from obsmem.async_memory import AsyncMemory
from obsmem.context import view_of
from obsmem.integrations import RecallTool, RememberTool
from obsmem.integrations.common import MAX_TOKENS, blocking, takes_note
from obsmem.integrations.history import Recorder
from obsmem.integrations.pydantic_ai_messages import history_of, own_parts, render
from obsmem.integrations.tool import Tool
from obsmem.memory import Memory
from obsmem_processors.rendering.view import hoisted

__all__ = ["MemoryCapability"]


class MemoryCapability(AbstractCapability[Any]):
    """Records the agent's messages, gives the model the session's context in their place, and adds `recall`.

    `session` and `thread` are names, or functions from the run's `RunContext` to one.
    With the glob `sessions`, `recall` reaches those too. `remember` adds the tool of that name.

        agent = Agent("openai:gpt-6-luna", capabilities=[MemoryCapability(memory, "checkout")])
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session: str | Callable[[RunContext[Any]], str],
        *,
        thread: str | Callable[[RunContext[Any]], str | None] | None = None,
        max_tokens: int = MAX_TOKENS,
        note: bool = True,
        sessions: str | None = None,
        remember: bool = False,
    ) -> None:
        self._memory = blocking(memory)
        self._session = session
        self._thread = thread
        self._max_tokens = max_tokens
        self._note = note
        self._tools = [self._offered(lambda name: RecallTool(memory, name, sessions=sessions))]
        if remember:
            self._tools.append(self._offered(lambda name: RememberTool(memory, name)))

    @classmethod
    def get_serialization_name(cls) -> None:
        """It holds an open memory, so no agent's spec can name it."""

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset(self._tools)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Changes only this request. The run's own history stays whole."""
        return await asyncio.to_thread(self._with_context, self._recorder(ctx), request_context)

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        history = history_of(request_context.messages)
        response = await handler(request_context)
        await asyncio.to_thread(self._recorder(ctx).reply, history, history_of([response]))
        return response

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        """An output tool ends the run, so no request brings its result."""
        if (messages := result.all_messages()) and isinstance(messages[-1], ModelRequest):
            await asyncio.to_thread(self._recorder(ctx).request, history_of(messages))
        return result

    def _with_context(self, recorder: Recorder, request: ModelRequestContext) -> ModelRequestContext:
        history, own = history_of(request.messages), own_parts(request.messages)
        recorder.request(history)
        parameters = request.model_request_parameters
        prompts = [
            *(parameters.instruction_parts or ()),
            *(p for p in own.get(0, ()) if isinstance(p, SystemPromptPart)),
        ]
        tools = [*parameters.function_tools, *parameters.output_tools]
        beside = {
            "system": [part.content for part in prompts],
            "tools": [[tool.name, tool.description, tool.parameters_json_schema] for tool in tools],
        }
        context = self._memory.context(
            recorder.session, thread=recorder.thread, max_tokens=self._max_tokens, beside=beside
        )
        view = hoisted(view_of(context, note=self._note and takes_note(context, request.model)))
        ids = recorder.ids(history)
        return replace(request, messages=render(view, {ids[count - 1] if count else None: own[count] for count in own}))

    def _recorder(self, ctx: RunContext[Any]) -> Recorder:
        session = self._session if isinstance(self._session, str) else self._session(ctx)
        return Recorder(self._memory, session, self._thread(ctx) if callable(self._thread) else self._thread)

    def _offered(self, tool_of: Callable[[str], Tool]) -> FunctionTool[Any]:
        """The session is known only once a run calls the tool."""

        def answer(ctx: RunContext[Any], /, **arguments: Any) -> str:
            return tool_of(self._recorder(ctx).session)(arguments)

        tool = tool_of("")
        return FunctionTool.from_schema(answer, tool.name, tool.description, tool.parameters(), takes_ctx=True)
