"""Stack traces: which lines belong to one, and which of them tell the most."""

from collections.abc import Sequence

from obsmem_processors.scanning import finder

_FRAME = (
    r"[ \t]+(?:at [^ ]|File \".*\", line |from [^ ]+:[0-9]|\.\.\. [0-9]+ (?:more|common)|[^ ]+\.go:[0-9])"
    r"|#[0-9]+ +(?:0x|/)"
)
_OPENING = r"Traceback \(most|Caused by|goroutine [0-9]+ \[|During handling of|The above exception|[Ss]tack ?trace:"
_EXCEPTION = r"[A-Za-z0-9_.$:]+(?:Error|Exception|Exit|Interrupt|Throwable)(?::|$)"

is_frame = finder(rf"^(?:{_FRAME})")
continues_trace = finder(rf"^(?:[ \t]|{_OPENING}|{_EXCEPTION}|created by |[A-Za-z0-9_./*()-]+\(.*\)$|#[0-9]+ )")
is_library_frame = finder(
    r"^[ \t]*(?:(?:at |File |from |/).*(?:site-packages|dist-packages|node_modules|node:internal|/gems/|/rustc/"
    r"|/go/src/|/lib/python|<frozen |/\.cargo/)|[0-9]+: <?(?:core|std|alloc|__rustc)::|\.\.\. [0-9]+ (?:more|common)"
    r"|.*\(node:[a-z]"
    r"|at (?:java|javax|jdk|sun|scala|kotlin|System|org\.(?:junit|springframework|gradle|apache\.(?:maven|cata))))"
)
_names_a_cause = finder(rf"^[ \t]*(?:Caused by|{_EXCEPTION})")
_OWN_FRAMES = 2
_CAUSES = 3


def gist(trace: Sequence[str]) -> list[str]:
    """The exceptions, and the program's own frames that are nearest to the fault. An ellipsis marks the rest."""
    frames = [place for place, line in enumerate(trace) if is_frame(line)]
    own = [place for place in frames if not is_library_frame(trace[place])] or frames
    innermost_last = bool(frames) and trace[frames[0]].lstrip().startswith("File ")
    causes = [place for place, line in enumerate(trace) if _names_a_cause(line)]
    kept = {*causes[:1], *causes[-_CAUSES:], *(own[-_OWN_FRAMES:] if innermost_last else own[:_OWN_FRAMES])}
    if innermost_last and not trace[-1][:1].isspace():
        kept.add(len(trace) - 1)
    # Go names the function on the line above its file.
    kept |= {place - 1 for place in kept if place and ".go:" in trace[place]}
    told: list[str] = []
    for place, line in enumerate(trace):
        if place in kept:
            told.append(line.strip()[:400])
        elif told[-1:] != ["…"]:
            told.append("…")
    return told
