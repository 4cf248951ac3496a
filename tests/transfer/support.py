"""A session with a little of everything, and all that a user can read of one."""

import gzip
import json

from obsmem import NotFound
from tests.behaviour.histories import alert, said
from tests.samples import contract, incident, service_log

QUERIES = ("lost its lease", "ledger", "written notice", "checksum mismatch")


def fill(memory, session):
    """It ends with reflections behind it, a pin, a strike, a replaced and an erased document, and a tail."""
    memory.append(session, said("system", "You are on call."), *incident(7))
    memory.append(session, {"role": "tool", "tool": "logs", "content": service_log(700, "ERROR checksum mismatch")})
    for name, sentences in (("terms.txt", 8), ("terms.txt", 12), ("gone.txt", 4)):
        memory.add_document(session, contract(sentences).encode(), name=name, tags={"kind": "contract"})
    memory.append(session, alert("firing", "DiskFull"), said("user", "Never restart the ledger."))
    memory.flush(session)
    memory.erase(session, document="gone.txt")
    lines = [line for block in memory.context(session).blocks for line in block.observations]
    memory.pin(session, next(line.id for line in lines if "ledger" in line.text))
    memory.strike(session, next(line.id for line in lines if "ledger" not in line.text))
    memory.add_document(session, b"Rent is due on the first day of each month.", name="lease.txt")
    memory.append(session, {"role": "tool", "tool": "disk", "content": service_log(700, "ERROR disk 7 is read-only")})


def reading(memory, session):
    context, usage = memory.context(session), memory.stats(session)
    return {
        "text": context.text(),
        "openai": context.openai(),
        "blocks": context.blocks,
        "state": context.state,
        "originals": [_original(memory, session, seq) for seq in range(1, usage.last_seq + 1)],
        "cards": memory.documents(session),
        "fields": memory.fields(session),
        "search": [memory.search(query, session).text for query in QUERIES],
        "counts": (usage.events, usage.documents, usage.raw_tokens, usage.tail_tokens, usage.observation_tokens),
    }


def lines_of(file):
    return [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]


def _original(memory, session, seq):
    try:
        return memory.recall(session, seq).text
    except NotFound as error:
        return str(error)
