"""What one reader is shown, and how that is kept within the reader's limit."""

from dataclasses import dataclass, replace
from functools import lru_cache

from obsmem_processors.blocks import make_block
from obsmem_processors.providers.parts import count_placeholders
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.subjects.staleness import successors, with_successors
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.observations import Block

FRAME_TOKENS = 4
"""What a provider adds around a message, and the text format too."""
ATTACHMENT_TOKENS = 1_600
"""An allowance, about a large image: only the provider knows what an attachment costs."""
_STEPS = 4
_LEFT_OUT_TOKENS = 32


class ContextTooLarge(InvalidRequest):
    """The system message and the newest turn alone are over the reader's limit."""


@dataclass(frozen=True, slots=True)
class View:
    system: Entry | None
    blocks: tuple[Block, ...]
    messages: list[Message]
    note: str | None = None

    def memory_parts(self) -> list[str]:
        """The preamble, then each block. Each has delimiters of its own, so that a new one only appends."""
        return [wording.PREAMBLE, *(wording.observations(block.text) for block in self.blocks)] if self.blocks else []

    def tokens(self) -> int:
        """No less than any format takes."""
        return (
            (self.system.tokens if self.system else 0)
            + (_fixed_cost(wording.PREAMBLE) + sum(map(_block_cost, self.blocks)) if self.blocks else 0)
            + sum(map(_cost, self.messages))
            + (_fixed_cost(self.note) if self.note else 0)
            + (_fixed_cost(wording.OPENING) if self._opens_with_assistant() else 0)
        )

    def _opens_with_assistant(self) -> bool:
        said = (message for message in self.messages if message.text.strip() or message.role != "user")
        return not self.blocks and next((message.role for message in said), None) == "assistant"


def fit(view: View, max_tokens: int) -> View:
    """Gives up the oldest tool outputs, then older messages, then the oldest blocks, and the note last.

    The tail is freed in large steps, so that as it grows the prefix changes once a step.
    """
    whole, step = view, max(1, max_tokens // _STEPS)
    for shrink in (_swap_outputs, _drop_messages, _drop_blocks, _drop_remarks):
        if (excess := view.tokens() - max_tokens) <= 0:
            break
        view = shrink(view, excess, step)
    if view is whole:
        return view
    if (needed := view.tokens()) > max_tokens:
        raise ContextTooLarge(
            f"the system message and the newest turn need {needed:,} tokens, and max_tokens is {max_tokens:,}"
        )
    return replace(view, messages=[replace(m, stale=True) if m.native else m for m in view.messages])


def _swap_outputs(view: View, excess: int, step: int) -> View:
    messages, wanted = list(view.messages), _in_steps(excess, step)
    for index, message in enumerate(messages[: _turn_starts(messages)[-1]]):
        if wanted <= 0:
            break
        if message.role == "tool" and (entry := message.entry):
            text = wording.reference(entry)
            fields = {"content": text, "tokens": _fixed_cost(text), "native": None, "digested": False, "findings": None}
            swapped = Message("tool", text, entry.model_copy(update=fields), answers=message.answers)
            if (freed := _cost(message) - _cost(swapped)) > 0:
                messages[index] = swapped
                wanted -= freed
    return replace(view, messages=messages)


def _drop_messages(view: View, excess: int, step: int) -> View:
    messages = view.messages
    request = next((message for message in reversed(messages) if message.role == "user"), None)
    wanted, start = _in_steps(excess + _LEFT_OUT_TOKENS, step), 0
    for end in _turn_starts(messages):
        wanted -= sum(_cost(message) for message in messages[start:end] if message is not request)
        start = end
        if wanted <= 0:
            break
    dropped = [message.entry.seq for message in messages[:start] if message.entry and message is not request]
    if not dropped:
        return view
    kept = [message for message in messages[:start] if message is request] + messages[start:]
    shorter = replace(view, messages=[Message("user", wording.left_out(min(dropped), max(dropped))), *kept])
    return min(shorter, view, key=View.tokens)


def _drop_blocks(view: View, excess: int, step: int) -> View:
    if not view.blocks:
        return view
    wanted, count = excess + _LEFT_OUT_TOKENS, 0
    while wanted > 0 and count < len(view.blocks):
        wanted -= _block_cost(view.blocks[count])
        count += 1
    line = Message("user", wording.left_out(view.blocks[0].first, view.blocks[count - 1].last))
    # The last to go may be a whole reflection, so what matters most in it stays. Its size too changes in steps.
    small_step = max(1, step // _STEPS)
    best = _best_of(view.blocks[count - 1], -wanted // small_step * small_step)
    return replace(view, blocks=(*best, *view.blocks[count:]), messages=[line, *view.messages])


def _best_of(block: Block, room: int) -> tuple[Block, ...]:
    """The block with as many of its highest-ranked observations as fit, if any do."""
    lines = block.observations
    worth = with_successors([line.rank for line in lines], successors(lines))
    ranked = sorted(range(len(lines)), key=lambda index: -worth[index])
    while room > 0 and (ranked := ranked[: len(ranked) * room * 19 // (_block_cost(block) * 20)]):
        block = make_block(block.id, block.first, block.last, [lines[n] for n in sorted(ranked)], block.author)
        if _block_cost(block) <= room:
            return (block,)
    return ()


def _drop_remarks(view: View, excess: int, step: int) -> View:
    """The note, and the lines that say what was left out."""
    return replace(view, note=None, messages=[m for m in view.messages if m.entry or m.role != "user"])


def _in_steps(tokens: int, step: int) -> int:
    return -(-tokens // step) * step


def _turn_starts(messages: list[Message]) -> list[int]:
    """The places where a cut parts no call from its results, and no reasoning from what it led to."""
    return [0] + [
        index
        for index, message in enumerate(messages)
        if index and not message.answers and not message.role == messages[index - 1].role == "assistant"
    ]


def _cost(message: Message) -> int:
    entry = message.entry
    tokens = entry.tokens if entry else _fixed_cost(message.text)
    if entry and entry.digested:
        tokens += _fixed_cost(wording.digest_line(entry))
    if message.role == "tool":
        tokens += _marking_cost(*message.origin()) + _defusing_cost(message.text)
    if message.native:
        tokens += ATTACHMENT_TOKENS * count_placeholders(message.text)
    return tokens


def _block_cost(block: Block) -> int:
    return block.tokens + _fixed_cost(wording.observations("")) + _defusing_cost(block.text)


def _defusing_cost(text: str) -> int:
    return len(wording.defuse(text)) - len(text)  # No added character costs more than a token.


@lru_cache(maxsize=1024)
def _marking_cost(tool: str | None, source: str | None) -> int:
    return count_tokens(wording.output_start(tool, source)) + count_tokens(wording.OUTPUT_END)


@lru_cache(maxsize=4096)
def _fixed_cost(text: str) -> int:
    return count_tokens(text) + FRAME_TOKENS
