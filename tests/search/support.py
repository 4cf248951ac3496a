from datetime import timedelta

from tests.samples import START, service_log


def user(text, minute=0, **fields):
    return {"role": "user", "content": text, "time": START + timedelta(minutes=minute), **fields}


def assistant(text, minute=0, **fields):
    return user(text, minute, **fields) | {"role": "assistant"}


def look(tool, arguments, output, minute=0, **fields):
    call = {"id": f"c{minute}", "name": tool, "arguments": arguments}
    answer = user(output, minute, call_id=call["id"], **fields) | {"role": "tool"}
    return [assistant("", minute, tool_calls=[call]), answer]


def solved_incident(minute=0):
    log = service_log(2_000, "2026-03-02T09:16:40Z ERROR KafkaConsumerLag is 90000 on orders-db-0")
    return [
        user("Why are orders late?", minute),
        *look("logs", {"pod": "orders-7"}, log, minute + 1, source="orders.log"),
        assistant("The root cause is a synchronous mail call in the handler.", minute + 2),
        assistant("I set MAIL_ASYNC=true, and that fixed it.", minute + 3),
    ]


def texts(found):
    return [hit.text for hit in found.hits]


def held_in(folder, word):
    """The files of the index that hold this word. FTS5 omits a start that it shares with the term before."""
    files = [*folder.glob("search.sqlite*"), *folder.glob("search/*")]
    assert files
    return [file.name for file in files if word[2:].encode() in file.read_bytes().lower()]
