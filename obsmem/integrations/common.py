"""What the adapters share."""

from obsmem.async_memory import AsyncMemory
from obsmem.context import Context
from obsmem.memory import Memory
from obsmem_processors.rendering.view import FRAME_TOKENS
from obsmem_processors.tokens import count_tokens

MAX_TOKENS = 100_000
"""Leaves room for tool definitions and a reply in a window of 128,000."""


def blocking(memory: Memory | AsyncMemory) -> Memory:
    """Adapters do their work on a thread, where both kinds are the same."""
    return memory._memory if isinstance(memory, AsyncMemory) else memory


def room_beside(instructions: str | None, max_tokens: int) -> int:
    """The agent's own system prompt is not recorded, but counts towards the limit."""
    return max(1, max_tokens - count_tokens(instructions) - FRAME_TOKENS) if instructions else max_tokens


def is_claude(model: object) -> bool:
    """`model` is a name, or a framework's model object."""
    names = (model, *(getattr(model, attribute, None) for attribute in ("model", "model_name", "model_id")))
    return any(isinstance(name, str) and "claude" in name.lower() for name in names)


def takes_note(context: Context, model: object) -> bool:
    """Whether the note can end this request.

    After a tool's result it would read as a new turn of the user's and cost the model its reasoning. Claude signs
    its thinking together with all that came before, so it would refuse the next request, which lacks the note.
    """
    return bool(context.tail) and context.tail[-1].role == "user" and not is_claude(model)
