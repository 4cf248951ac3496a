"""What one reader is shown, and what that costs."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from obsmem_processors.providers.attachments import ATTACHMENT_TOKENS, count_placeholders
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.beside import Beside
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.tokens import FRAME_TOKENS, count_tokens
from obsmem_schemas.observations import Block

"""What a provider adds around a message, and the text format too."""


@dataclass(frozen=True, slots=True)
class View:
    systems: tuple[Message, ...]
    """The system messages that come first. One in mid-conversation is among `messages`."""
    blocks: tuple[Block, ...]
    messages: list[Message]
    note: str | None = None
    beside: Beside = field(default_factory=Beside)

    def memory_parts(self) -> list[str]:
        """The preamble, then each block. Each has delimiters of its own, so that a new one only appends."""
        return [wording.PREAMBLE, *(wording.observations(block.text) for block in self.blocks)] if self.blocks else []

    def tokens(self) -> int:
        """An upper bound for every format."""
        return (
            sum(map(cost, self.systems))
            + (fixed_cost(wording.PREAMBLE) + sum(map(block_cost, self.blocks)) if self.blocks else 0)
            + sum(map(cost, self.messages))
            + (fixed_cost(self.note) if self.note else 0)
            + (fixed_cost(wording.OPENING) if self._opens_with_assistant() else 0)
        )

    def _opens_with_assistant(self) -> bool:
        said = (each for each in self.messages if each.role != "system" and (each.text.strip() or each.role != "user"))
        return not self.blocks and next((message.role for message in said), None) == "assistant"


def hoisted(view: View, *, for_anthropic: bool = False) -> View:
    """With every system message first, for a format that takes none in mid-conversation.

    Only some of Anthropic's models take one, and only between a user's message and the reply. So one stays there
    only if it came in that format.
    """
    messages = view.messages
    moved = {
        index
        for index, message in enumerate(messages)
        if message.role == "system" and not (for_anthropic and _may_stay(messages, index))
    }
    if not moved:
        return view
    systems = (*view.systems, *(messages[index] for index in sorted(moved)))
    return replace(view, systems=systems, messages=[each for index, each in enumerate(messages) if index not in moved])


def _may_stay(messages: list[Message], index: int) -> bool:
    before = next((each.role for each in reversed(messages[:index]) if each.role != "system"), "assistant")
    after = next((each.role for each in messages[index:] if each.role != "system"), "assistant")
    return bool(messages[index].envelope("anthropic")) and before != "assistant" and after == "assistant"


def cost(message: Message) -> int:
    entry = message.entry
    tokens = entry.tokens if entry else fixed_cost(message.text)
    if entry and (entry.digested or entry.document) and (preface := wording.preface(entry)):
        tokens += fixed_cost(preface)
    if message.role == "tool" or message.hosted:
        tokens += _marking_cost(*message.origin()) + _defusing_cost(message.own_text)
    if message.native and not message.is_bare:
        tokens += ATTACHMENT_TOKENS * count_attachments(message)
    return tokens


def count_attachments(message: Message) -> int:
    """Uses the entry's own count if it has one, since a digest may have left out the placeholders."""
    return (message.entry and message.entry.attachments) or count_placeholders(message.text)


def block_cost(block: Block) -> int:
    return block.tokens + fixed_cost(wording.observations("")) + _defusing_cost(block.text)


@lru_cache(maxsize=4096)
def fixed_cost(text: str) -> int:
    return count_tokens(text) + FRAME_TOKENS


def _defusing_cost(text: str) -> int:
    return len(wording.defuse(text)) - len(text)  # No added character costs more than a token.


@lru_cache(maxsize=1024)
def _marking_cost(tool: str | None, source: str | None) -> int:
    return count_tokens(wording.output_start(tool, source)) + count_tokens(wording.OUTPUT_END)
