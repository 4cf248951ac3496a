"""Keeps a view within its reader's limit of tokens, and within what a provider takes of attachments."""

from dataclasses import replace

from obsmem_processors.blocks import make_block
from obsmem_processors.providers.attachments import binary_bytes
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.shortening import as_extract, as_reference, bare
from obsmem_processors.rendering.ties import tied_places, untied
from obsmem_processors.rendering.view import View, block_cost, cost, count_attachments
from obsmem_processors.subjects.staleness import favour_newer, successors
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.observations import Block

MOST_ATTACHED_BYTES = 28_000_000
"""Anthropic takes 32 MB in a request, and the text needs some."""
MOST_ATTACHMENTS = 100
_STEPS = 4
_LEFT_OUT_TOKENS = 32
_EXTRACT_TOKENS = range(200, 16_001)


class ContextTooLarge(InvalidRequest):
    """The system messages, the tools and the newest turn are over the reader's limit, even as extracts."""


def fit_view(view: View, max_tokens: int | None) -> View:
    """Gives up the oldest tool outputs, then older messages, then the oldest blocks, and the note last.

    The tail is freed in large steps, so that as it grows the prefix changes once a step.
    """
    if not any(message.native for message in view.messages):
        return view if max_tokens is None else _within_tokens(view, max_tokens)
    whole, view = view, _within_attachment_limits(view)
    if max_tokens is not None:
        view = _within_tokens(view, max_tokens)
    messages = view.messages if view is whole else [replace(m, stale=True) if m.native else m for m in view.messages]
    return replace(view, messages=untied(messages))


def _within_attachment_limits(view: View) -> View:
    counts = {index: count_attachments(message) for index, message in enumerate(view.messages) if message.native}
    sizes = {
        index: binary_bytes(native.value)
        for index in counts
        if counts[index] and (native := view.messages[index].native)
    }
    size, count = sum(sizes.values()), sum(counts.values())
    if size <= MOST_ATTACHED_BYTES and count <= MOST_ATTACHMENTS:
        return view
    size_to_keep = size - _in_steps(size - MOST_ATTACHED_BYTES, MOST_ATTACHED_BYTES // _STEPS)
    count_to_keep = count - _in_steps(count - MOST_ATTACHMENTS, MOST_ATTACHMENTS // _STEPS)
    messages = list(view.messages)
    for index in sizes:
        if size > size_to_keep or count > count_to_keep:
            messages[index] = bare(messages[index])
            size, count = size - sizes[index], count - counts[index]
    return replace(view, messages=messages)


def _within_tokens(view: View, max_tokens: int) -> View:
    room = max_tokens - view.beside.tokens
    if view.tokens() <= room:
        return view
    view, step = _extract_newest(view, room), max(1, room // _STEPS)
    for shrink in (_swap_outputs, _drop_untied_messages, _drop_messages, _drop_blocks, _drop_remarks):
        if (excess := view.tokens() - room) <= 0:
            return view
        view = shrink(view, excess, step)
    if (needed := view.tokens()) > room:
        rest = f" beside {view.beside.tokens:,} for the agent's own prompt and tools" if view.beside.tokens else ""
        raise ContextTooLarge(
            f"the system message and the newest turn need {needed:,} tokens{rest}, and max_tokens is {max_tokens:,}"
        )
    return view


def _extract_newest(view: View, room: int) -> View:
    """If what must stay cannot fit by itself, its large messages become extracts that leave room for the log."""
    messages, request = view.messages, _request(view.messages)
    newest = _turn_starts(messages)[-1]
    staying = [n for n, each in enumerate(messages) if n >= newest or each is request or each.role == "system"]

    def tokens(shown: list[Message]) -> int:
        return View(view.systems, (), [shown[n] for n in staying]).tokens()

    if tokens(messages) <= room:
        return view
    shorter, budget = list(messages), min(room // 2, _EXTRACT_TOKENS[-1])
    while budget in _EXTRACT_TOKENS and tokens(shorter) > room * 3 // 4:
        for n in staying:
            if (entry := messages[n].entry) and entry.role != "system" and entry.tokens > budget:
                shorter[n] = min(messages[n], as_extract(messages[n], entry, budget), key=cost)
        budget //= 2
    return replace(view, messages=shorter)


def _swap_outputs(view: View, excess: int, step: int) -> View:
    messages, wanted = list(view.messages), _in_steps(excess, step)
    for index, message in enumerate(messages[: _turn_starts(messages)[-1]]):
        if wanted <= 0:
            break
        if (entry := message.entry) and entry.role == "tool":
            swapped = as_reference(message, entry)
            if (freed := cost(message) - cost(swapped)) > 0:
                messages[index] = swapped
                wanted -= freed
    return replace(view, messages=messages)


def _drop_untied_messages(view: View, excess: int, step: int) -> View:
    """Drops old messages without parting a hosted call from what names it, if that frees enough."""
    tied = tied_places(view.messages)
    if not tied:
        return view
    shorter = _drop_before(view, [start for start in _turn_starts(view.messages) if start not in tied], excess, step)
    return shorter if view.tokens() - shorter.tokens() >= excess else view


def _drop_messages(view: View, excess: int, step: int) -> View:
    return _drop_before(view, _turn_starts(view.messages), excess, step)


def _drop_before(view: View, starts: list[int], excess: int, step: int) -> View:
    messages, request = view.messages, _request(view.messages)
    stays = [message is request or message.role == "system" for message in messages]
    wanted, start = _in_steps(excess + _LEFT_OUT_TOKENS, step), 0
    for end in starts:
        wanted -= sum(cost(messages[n]) for n in range(start, end) if not stays[n])
        start = end
        if wanted <= 0:
            break
    dropped = [entry.seq for n in range(start) if (entry := messages[n].entry) and not stays[n]]
    if not dropped:
        return view
    kept = [message for n, message in enumerate(messages) if n >= start or stays[n]]
    shorter = replace(view, messages=[Message("user", wording.left_out(min(dropped), max(dropped))), *kept])
    return min(shorter, view, key=View.tokens)


def _drop_blocks(view: View, excess: int, step: int) -> View:
    if not view.blocks:
        return view
    wanted, count = excess + _LEFT_OUT_TOKENS, 0
    while wanted > 0 and count < len(view.blocks):
        wanted -= block_cost(view.blocks[count])
        count += 1
    line = Message("user", wording.left_out(view.blocks[0].first, view.blocks[count - 1].last))
    # The last to go may be a whole reflection, so what matters most in it stays. Its size too changes in steps.
    small_step = max(1, step // _STEPS)
    best = _best_of(view.blocks[count - 1], -wanted // small_step * small_step)
    return replace(view, blocks=(*best, *view.blocks[count:]), messages=[line, *view.messages])


def _best_of(block: Block, room: int) -> tuple[Block, ...]:
    """The block with as many of its highest-ranked observations as fit, if any do."""
    lines = block.observations
    worth = favour_newer([line.rank for line in lines], successors(lines))
    ranked = sorted(range(len(lines)), key=lambda index: -worth[index])
    while room > 0 and (ranked := ranked[: len(ranked) * room * 19 // (block_cost(block) * 20)]):
        block = make_block(block.id, block.first, block.last, [lines[n] for n in sorted(ranked)], block.author)
        if block_cost(block) <= room:
            return (block,)
    return ()


def _drop_remarks(view: View, excess: int, step: int) -> View:
    """The note, and the lines that say what was left out."""
    return replace(view, note=None, messages=[m for m in view.messages if m.entry or m.role != "user"])


def _request(messages: list[Message]) -> Message | None:
    return next((message for message in reversed(messages) if message.role == "user"), None)


def _in_steps(amount: int, step: int) -> int:
    return -(-amount // step) * step


def _turn_starts(messages: list[Message]) -> list[int]:
    """The places where a cut parts no call from its results, and no reasoning from what it led to."""
    return [0] + [
        index
        for index, message in enumerate(messages)
        if index
        and not message.answers
        and message.role != "system"
        and not message.role == messages[index - 1].role == "assistant"
    ]
