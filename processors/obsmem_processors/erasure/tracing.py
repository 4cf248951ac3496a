"""Carries out a trace job, which finds every entry, line and state that holds the words to be erased."""

from datetime import datetime

from obsmem_processors.documents.lines import COUNT
from obsmem_processors.erasure.blanks import blanked, draws_on, joined
from obsmem_processors.erasure.copies import find
from obsmem_processors.erasure.history import Originals, SessionPast
from obsmem_processors.erasure.quoting import Quotations
from obsmem_processors.erasure.remaking import Remaker
from obsmem_processors.erasure.states import States
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import Traced, TraceJob
from obsmem_schemas.observations import Observation


def trace(job: TraceJob, originals: Originals, time: datetime) -> Traced:
    history = SessionPast(job, originals)
    found = find(history)
    result = Traced(session=job.session, time=time, job=job.id, generation=job.generation)
    if not found.seqs:
        return result
    erased = joined((seq, seq) for seq in found.seqs)
    states, quotations = States(history, found.seqs), Quotations(history, found.words, erased[0][0])

    def quotes(line: Observation) -> bool:
        is_own = line.subject == COUNT or (
            line.kind == "alert" and line.state is not None
        )  # No model writes such lines.
        return states.is_quoted_by(line) or (not is_own and quotations.is_quoted_by(line))

    log = [line for block in job.blocks if block.author != "references" for line in block.observations]
    quoting = {line.id: None for line in log if not draws_on(line, erased) and quotes(line)}
    gone = [line for line in log if line.id in quoting or draws_on(line, erased)]
    kept = [line for line in log if line.id not in quoting and not draws_on(line, erased)]
    for block in history.earlier_logs():
        quoting |= {line.id: None for line in block.observations if not draws_on(line, erased) and quotes(line)}

    in_tail = sorted(seq for seq in found.seqs if seq > job.observed_through or seq in job.held)
    # Of a held entry whose run has expired, not even the role is known.
    unknown = Entry(time=time, role="system", content="", tokens=0, raw_tokens=0)
    traces = {
        "entries": erased,
        "blanks": tuple(blanked(found.entries.get(seq) or unknown.model_copy(update={"seq": seq})) for seq in in_tail),
        "bodies": tuple(found.bodies),
        "lines": tuple(line.id for line in gone),
        "quoting": tuple(quoting),
        "states": tuple(sorted(states.quoting)),
        "remade": Remaker(history, erased, states, kept).remade(gone),
        "subjects": states.table,
    }
    return result.model_copy(update=traces)
