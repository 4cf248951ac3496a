"""What the adapters share."""

from obsmem.async_memory import AsyncMemory
from obsmem.context import Context
from obsmem.integrations.models import traits
from obsmem.memory import Memory

MAX_TOKENS = 100_000
"""Leaves room for a reply in a window of 128,000."""


def blocking(memory: Memory | AsyncMemory) -> Memory:
    """Adapters do their work on a thread, where both kinds are the same."""
    return memory._memory if isinstance(memory, AsyncMemory) else memory


def takes_note(context: Context, model: object) -> bool:
    """Whether the note can end this request.

    After a tool's result it would read as a new turn of the user's and cost the model its reasoning. Claude signs
    its thinking together with all that came before, so the next request, which lacks the note, would lose it.
    """
    return bool(context.tail) and context.tail[-1].role == "user" and not traits(model).binds_thinking
