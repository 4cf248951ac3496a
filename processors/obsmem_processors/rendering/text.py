"""The context as one text, for a person or a prompt template."""

from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View


def render(view: View) -> str:
    systems = (message.text for message in view.systems)
    return "\n\n".join(filter(None, [*systems, *view.memory_parts(), *map(_message, view.messages), view.note]))


def _message(message: Message) -> str:
    if message.role == "tool":
        return message.marked_text()
    if not message.calls:
        return f"{message.role}: {message.text}" if message.text else ""
    calls = [f"call {call.name} {call.arguments}" for call in message.calls]
    return f"{message.role}: " + "\n".join([message.text, *calls] if message.text else calls)
