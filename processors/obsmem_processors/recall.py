"""Cuts originals into line ranges, search hits and pages."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from obsmem_processors.documents.cards import has_tags
from obsmem_processors.grep import Grep
from obsmem_processors.phrases import counted
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import NotFound
from obsmem_schemas.events import Event
from obsmem_schemas.recall import Recalled, RecallQuery

PAGE_BYTES = 16_000
MOST_HITS = 500
_ENTRIES_TO_CALL = 500
_LINES_AROUND = 2
_CHARS_AROUND = 300
_RECORD_END = re.compile(r"\\n|(?<=\})(?:, ?(?=\{)|\])")  # In JSON on one line.
_OWN_TOOL = re.compile(r"(?:obsmem|memory)[\W_]+(?:recall|search|context)$")


def is_memory_tool(tool: str | None) -> bool:
    """Whether it reads memory back. An MCP host puts the server's name before a tool's."""
    return tool is not None and (tool == "recall" or _OWN_TOOL.search(tool) is not None)


def text_of(original: Entry | Event, *, with_echoes: bool = True) -> str:
    """An original's content and calls. `with_echoes=False` blanks the calls that read memory, keeping line numbers."""
    calls = [
        f"{call.name}({call.arguments})"
        if with_echoes or not is_memory_tool(call.name)
        else "\n" * call.arguments.count("\n")
        for call in original.tool_calls or ()
    ]
    return "\n".join([original.content, *calls] if original.content else calls)


def without_echoes(newest_first: Iterable[Entry]) -> Iterator[Entry]:
    """Leaves out what memory's own tools returned. An output may not name its tool, so this reads on to its call."""
    waiting: OrderedDict[int, Entry] = OrderedDict()
    answers: dict[str, int] = {}
    for entry in newest_first:
        for call in entry.tool_calls or ():
            if (seq := answers.pop(call.id, None)) and is_memory_tool(call.name):
                waiting.pop(seq, None)
        if entry.role == "tool" and is_memory_tool(entry.tool):
            continue
        if entry.role == "tool" and entry.call_id:
            answers[entry.call_id] = entry.seq
        waiting[entry.seq] = entry
        if len(waiting) > _ENTRIES_TO_CALL:
            yield waiting.popitem(last=False)[1]
    yield from waiting.values()


def line_end(text: str) -> str:
    """The character that ends this text's lines. In a text that has line feeds, a carriage return only redraws one."""
    return "\n" if "\n" in text else "\r"


def line_range(text: str, lines: str) -> str:
    first, colon, last = lines.partition(":")
    start, end = max(int(first or 1), 1), int(last) if last else None if colon else int(first)
    every = re.findall("[^{0}]*{0}|[^{0}]+".format(line_end(text)), text) or [text]
    if not (chosen := every[start - 1 : end]):
        raise NotFound(f"there are no lines {lines}: the entry has {len(every):,}")
    return "".join(chosen)


def matches(entry: Entry, query: RecallQuery) -> bool:
    return (
        query.tool in (None, entry.tool, *(call.name for call in entry.tool_calls or ()))
        and query.thread in (None, entry.thread)
        and query.source in (None, entry.source)
        and (not query.tags or has_tags(entry.tags, query.tags))
        and (query.since is None or entry.time >= query.since)
        and (query.until is None or entry.time <= query.until)
    )


def grep_originals(originals: Iterable[tuple[Entry, str]], wanted: str) -> Recalled:
    """Hits with the lines around them, as grep prints them. Empty if there are none."""
    from obsmem_processors.documents.outline import place_of  # Slow to load, and only a grep needs it.

    report: list[str] = []
    hits = 0
    for entry, text in originals:
        shown: dict[int, str] = {}
        for excerpt in _excerpts(text.replace(line_end(text), "\n"), wanted):
            if (hits := hits + 1) > MOST_HITS:
                break
            shown |= {number: line for number, line in excerpt.items() if number not in shown or line[0] == ":"}
        if shown:
            report.append(f"== {describe_entry(entry)} ==\n")
            places = entry.document.places if entry.document else ()
            for place, run in groupby(sorted(shown), partial(place_of, places)):
                report += [f"[{place}]\n"] * bool(place) + [f"{number}{shown[number]}\n" for number in run]
        if hits > MOST_HITS:
            report.append(f"[Stopped at {MOST_HITS} hits. There are more: narrow the search, or ask for a summary.]\n")
            break
    return Recalled(text="".join(report), is_cut=hits > MOST_HITS)


def hit_lines(text: str, wanted: str) -> Iterator[tuple[int, str]]:
    """The number and text of every line on which a hit starts. A long line gives each of its records that has one."""
    text = text.replace(line_end(text), "\n")
    grep = Grep(text, wanted)
    number, counted, position, start, end = 1, 0, 0, 0, -1
    while hit := grep.next_hit(position):
        at = hit.start
        if at > end:
            number, counted = number + text.count("\n", counted, at), at
            start, end = text.rfind("\n", 0, at) + 1, (text.find("\n", at) + 1 or len(text) + 1) - 1
        first, last, position = start, end, end
        if end - start > 3 * _CHARS_AROUND:
            first, last = max(start, at - _CHARS_AROUND), min(end, hit.end + 2 * _CHARS_AROUND)
            first = max((each.end() for each in _RECORD_END.finditer(text, first, at + 1)), default=first)
            after = _RECORD_END.search(text, hit.end, last)
            last, position = (after.start(), after.end()) if after else (last, hit.end)
        yield number, text[first:last].strip()


def describe_entry(entry: Entry) -> str:
    source = f", from {entry.source}" if entry.source else ""
    if (document := entry.document) and (document.version > 1 or document.replaced_by):
        source += f", version {document.version}" + f", replaced by entry {document.replaced_by}" * bool(
            document.replaced_by
        )
    return " ".join(f"entry {entry.seq}, {entry.tool or entry.role}, {entry.time:%Y-%m-%d %H:%M} UTC{source}".split())


def with_successors(newest_first: Iterable[Entry]) -> Iterator[Entry]:
    """Marks each version of a document that a later one has replaced."""
    latest: dict[str | None, int] = {}
    for entry in newest_first:
        yield with_successor(entry, latest.setdefault(entry.source, entry.seq)) if entry.document else entry


def with_successor(entry: Entry, latest: int) -> Entry:
    """`latest` is the entry of its document's latest version."""
    if not entry.document or latest <= entry.seq:
        return entry
    return entry.model_copy(update={"document": entry.document.model_copy(update={"replaced_by": latest})})


def expired_note(entries: int) -> str:
    return f"The originals of {counted(entries, 'entry', 'entries')} have expired, and were not searched."


def page_of(text: str, page: int | None) -> Recalled:
    if page is None:
        return Recalled(text=text)
    data = text.encode()
    starts = [0]
    while len(data) - starts[-1] > PAGE_BYTES:
        limit = starts[-1] + PAGE_BYTES
        end = data.rfind(b"\n", limit - PAGE_BYTES // 4, limit) + 1 or limit
        while data[end] & 0xC0 == 0x80:  # Never inside a character.
            end -= 1
        starts.append(end)
    if page > len(starts):
        raise NotFound(f"there is no page {page}: the last is {len(starts)}")
    bounds = [*starts, len(data)]
    return Recalled(text=data[bounds[page - 1] : bounds[page]].decode(), page=page, pages=len(starts))


def _excerpts(text: str, wanted: str) -> Iterator[dict[int, str]]:
    """For each line with a hit, the lines to show by number, marked `:` for a hit and `-` for its surroundings."""
    lines: list[str] = []
    grep = Grep(text, wanted)
    index = line_start = 0
    while hit := grep.next_hit(line_start):
        lines = lines or text.split("\n")
        index += text.count("\n", line_start, hit.start)
        column = hit.start - text.rfind("\n", 0, hit.start) - 1
        last = index + min(text.count("\n", *hit), 10)
        around = range(max(index - _LINES_AROUND, 0), min(last + _LINES_AROUND + 1, len(lines)))
        excerpt = {each + 1: ("-", ":")[index <= each <= last] + _near(lines[each], 0) for each in around}
        yield excerpt | {index + 1: ":" + _near(lines[index], column)}
        line_start = hit.start - column + len(lines[index]) + 1
        index += 1


def _near(line: str, column: int) -> str:
    start = max(column - _CHARS_AROUND, 0)
    end = start + 3 * _CHARS_AROUND
    return f" {'…' * (start > 0)}{line[start:end].rstrip()}{'…' * (end < len(line))}"
