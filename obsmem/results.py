"""The types of a context in each format.

To a type checker the messages are the SDKs' own, so they can be passed straight on. At run time they are plain
dicts, and neither SDK is loaded.
"""

from typing import TYPE_CHECKING, Any, TypedDict

__all__ = ["AnthropicMessage", "AnthropicRequest", "AnthropicText", "ChatMessage", "ContextDict", "ResponsesItem"]

if TYPE_CHECKING:
    from anthropic.types import MessageParam as AnthropicMessage
    from anthropic.types import TextBlockParam as AnthropicText
    from openai.types.chat import ChatCompletionMessageParam as ChatMessage
    from openai.types.responses import ResponseInputItemParam as ResponsesItem
else:
    AnthropicMessage = AnthropicText = ChatMessage = ResponsesItem = dict[str, Any]


class AnthropicRequest(TypedDict):
    system: list[AnthropicText]
    messages: list[AnthropicMessage]


class ContextDict(TypedDict):
    """`blocks`, `tail` and `state` hold each `Block`, `Entry` and `OpenSubject` as JSON."""

    session: str
    generation: int
    version: int
    observed_through: int
    system: str | None
    blocks: list[dict[str, Any]]
    tail: list[dict[str, Any]]
    note: str | None
    state: list[dict[str, Any]]
