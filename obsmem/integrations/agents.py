"""A session for the OpenAI Agents SDK."""

import asyncio
from collections import Counter, deque
from dataclasses import replace
from itertools import takewhile
from typing import Any, cast

from agents import FunctionTool, RunContextWrapper, SessionSettings, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData

from obsmem.async_memory import AsyncMemory
from obsmem.context import Context, view_of
from obsmem.integrations import RecallTool, RememberTool
from obsmem.integrations.common import MAX_TOKENS, blocking, takes_note
from obsmem.integrations.history import withdrawal
from obsmem.integrations.tool import Tool
from obsmem.memory import Memory
from obsmem_processors.providers.parts import Json, is_parts
from obsmem_processors.rendering import responses
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.wording import NO_RESULT
from obsmem_schemas.errors import InvalidRequest

__all__ = ["MemorySession"]

_Key = tuple[Any, ...]
_WRITES_KEPT = 512
_DEFINING = ("name", "description", "params_json_schema", "tool_name", "tool_description", "input_json_schema")


class MemorySession:
    """Give it to `Runner.run` as `session`, and its `filter` as `RunConfig.call_model_input_filter`.

    The SDK reads a session once a run, so without the filter a long tool loop is recorded but never shortened.
    One object serves one run at a time. `sessions` is a glob of the sessions that its `recall_tool` may search.
    """

    session_settings: SessionSettings | None = None

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session: str,
        *,
        thread: str | None = None,
        max_tokens: int = MAX_TOKENS,
        note: bool = True,
        sessions: str | None = None,
    ) -> None:
        self.session_id = session
        self._memory = blocking(memory)
        self._thread = thread
        self._max_tokens = max_tokens
        self._note = note
        self._known: Counter[_Key] = Counter()  # The items of this run that the memory has.
        self._has_read = False
        self._early: Counter[_Key] = Counter()  # Those that the filter recorded, and the SDK has yet to add.
        self._written: deque[Any] = deque(maxlen=_WRITES_KEPT)
        self.recall_tool = _function_tool(RecallTool(memory, session, sessions=sessions))
        self.remember_tool = _function_tool(RememberTool(memory, session))

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The context. The SDK checks its writes by reading a few items back, and gets those as it wrote them."""
        if limit is not None and 0 < limit <= len(self._written):
            return list(self._written)[-limit:]
        # The SDK has its own way with unanswered calls: they may be waiting for approval.
        view = view_of(await self._context(self._max_tokens), note=False, is_request=False)
        # The session's own prompt is no item of a run, so it is the filter that adds it.
        items: list[Any] = responses.render(
            replace(view, systems=tuple(m for m in view.systems if m.native)), cache=False
        )
        items = [item for item in items if item.get("output") != NO_RESULT]
        if limit is not None:
            return items[max(0, len(items) - limit) :]
        self._known, self._early, self._has_read = Counter(map(_key, items)), Counter(), True
        self._written.clear()
        return items

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        early, new = self._early.copy(), []
        for item in items:
            if early[_key(item)]:
                early[_key(item)] -= 1
            else:
                new.append(item)
        await self._append(new)
        self._early = early
        self._written.extend(items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Withdraws the newest item of the tail. What has been observed cannot be popped."""
        context = await self._context(None)
        entry = next((entry for entry in reversed(context.tail) if entry.thread == self._thread), None)
        if entry is None:
            return None
        message = next(
            message for message in view_of(context, note=False, is_request=False).messages if message.entry is entry
        )
        item = self._written.pop() if self._written else _item(message)
        await asyncio.to_thread(self._memory.append, self.session_id, withdrawal(entry), thread=self._thread)
        self._known -= Counter([_key(item)])
        return cast(TResponseInputItem, item)

    async def clear_session(self) -> None:
        """Erases the session. With a thread, other threads share it, so the tail is only observed."""
        await asyncio.to_thread(self._memory.flush if self._thread else self._memory.forget, self.session_id)
        self._written.clear()

    async def filter(self, data: CallModelData[Any]) -> ModelInputData:
        """Replaces the run's own history with the context, before each call of the model."""
        unrecorded = self._unrecorded(data.model_data.input)
        await self._append(unrecorded)
        self._early.update(map(_key, unrecorded))
        instructions = data.model_data.instructions
        tools = [*map(_definition, (*data.agent.tools, *data.agent.handoffs)), *await _mcp_definitions(data)]
        context = await self._context(self._max_tokens, {"instructions": instructions, "tools": tools})
        items = context.responses(note=self._note and takes_note(context, data.agent.model))
        return ModelInputData(input=items, instructions=instructions)

    def _unrecorded(self, items: list[TResponseInputItem]) -> list[TResponseInputItem]:
        """The newest items, which a streamed or resumed run has not yet added when it calls the model."""
        keys = list(map(_key, items))
        surplus, start = Counter(keys) - self._known, len(items)
        while start and surplus[keys[start - 1]]:
            start -= 1
            surplus[keys[start]] -= 1
        if self._has_read:
            return items[start:]
        # The run was resumed from its saved state, and all but its newest outputs were recorded before.
        if start < len(items) and keys[-1][1] == "user":
            raise InvalidRequest("the filter needs its session too: pass it to Runner.run as `session`")
        outputs = len(list(takewhile(lambda key: key[0].endswith("_output"), reversed(keys[start:]))))
        return items[len(items) - outputs :]

    async def _append(self, items: list[TResponseInputItem]) -> None:
        await asyncio.to_thread(self._memory.append, self.session_id, *items, thread=self._thread, format="responses")
        self._known.update(map(_key, items))

    async def _context(self, max_tokens: int | None, beside: Json | None = None) -> Context:
        return await asyncio.to_thread(
            self._memory.context, self.session_id, thread=self._thread, max_tokens=max_tokens, beside=beside
        )


def _function_tool(tool: Tool) -> FunctionTool:
    return FunctionTool(
        name=tool.name,
        description=tool.description,
        params_json_schema=tool.parameters(),
        on_invoke_tool=lambda _, arguments: asyncio.to_thread(tool, arguments),
        strict_json_schema=False,
    )


def _definition(tool: object) -> Json:
    """What the model reads of a tool or a handoff."""
    return {name: value for name in _DEFINING if isinstance(value := getattr(tool, name, None), str | dict)}


async def _mcp_definitions(data: CallModelData[Any]) -> list[Json]:
    if not data.agent.mcp_servers:
        return []
    return list(map(_definition, await data.agent.get_mcp_tools(RunContextWrapper(data.context))))


def _key(item: Any) -> _Key:
    """Identifies an item by what survives the SDK's normalising, which may remove its id."""
    content: Any = item.get("content") or ""
    text = "".join(part.get("text", "") for part in content) if is_parts(content) else str(content)
    return item.get("type", "message"), item.get("role"), item.get("call_id"), hash(text)


def _item(message: Message) -> Json:
    return next(reversed(responses.items_of(message)), {"role": message.role, "content": ""})
