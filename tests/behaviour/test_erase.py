"""Promise 11, as a user sees it."""

import asyncio
import base64
import gzip
import io
import json
from pathlib import Path

import pytest

from obsmem import AsyncMemory, InvalidRequest, NotFound
from tests.cluster import wait_for
from tests.erasure.support import files_holding
from tests.rendering.validity import check_all
from tests.samples import service_log


def offer(name, salary, clauses=3):
    terms = (f"Clause {n} says that {name} must return item {n} within {n + 9} days." for n in range(clauses))
    return "\n\n".join([f"# Offer for {name}", f"{name} will be paid {salary} euros a year.", *terms]).encode()


def answers(memory, session):
    """All that the API tells of a session."""
    context, export = memory.context(session), io.BytesIO()
    memory.export(session, export)
    told = [
        *(context.render(each) for each in ("json", "openai", "anthropic")),
        *(context.state, memory.fields(session), memory.documents(session), [*memory.feed(session)]),
        memory.search(sessions=session, max_tokens=50_000),
        memory.search("paid euros offer", session, max_tokens=50_000).hits,
        memory.recall(session, grep="a"),
        gzip.decompress(export.getvalue()),
    ]
    return repr(told).lower()


def test_a_document_goes_with_every_version_and_its_neighbours_stay_whole(memory, session, settings):
    memory.add_document(session, offer("Walrus", "71,000"), "walrus.md")
    for version in (offer("Qzebrafish", "185,000", 900), offer("Qzebrafish", "185,000", 900), offer("Qzebrafish", "9")):
        memory.add_document(session, version, "qzebrafish.md", {"person": "qzebrafish"})
        memory.flush(session)
    memory.add_document(session, offer("Narwhal", "64,000"), "narwhal.md")
    neighbours = [card for card in memory.documents(session) if card.name != "qzebrafish.md"]
    assert "qzebrafish" in answers(memory, session) and files_holding(Path(settings["data_dir"]), "qzebrafish")

    assert memory.erase(session, document="qzebrafish.md") == 2

    assert "qzebrafish" not in answers(memory, session)
    assert not memory.search("qzebrafish", session).hits
    assert files_holding(Path(settings["data_dir"]), "qzebrafish") == []
    assert memory.documents(session) == neighbours and "walrus.md" in memory.context(session).text()
    assert memory.recall(session, 1).text == offer("Walrus", "71,000").decode()
    assert {hit.source for hit in memory.search("paid euros", session).hits} == {"walrus.md", "narwhal.md"}
    assert [item.entries for item in memory.feed(session) if item.type == "erasure"] == [((2, 3),)]
    with pytest.raises(NotFound, match="entry 2 was erased"):
        memory.recall(session, 2)
    memory.add_document(session, offer("Qzebrafish", "9"), "qzebrafish.md")
    assert [card.version for card in memory.documents(session, name="qz*")] == [1]


def test_the_tail_stays_a_conversation(memory, session, open_memory):
    call = {"id": "c1", "name": "logs", "arguments": json.dumps({"token": "xcapybara"})}
    memory.append(
        session,
        {"role": "user", "content": "Why is checkout slow?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "call_id": "c1", "content": service_log(3_000, "ERROR xcapybara was refused")},
        {"role": "assistant", "content": "A token was refused."},
    )
    reader = open_memory()
    wait_for(lambda: "xcapybara" in reader.context(session).text(), "the second reader")
    assert (memory.erase(session, entry=2), memory.erase(session, entry=3), memory.erase(session, entry=3)) == (1, 1, 0)
    wait_for(lambda: "xcapybara" not in reader.context(session).text(), "the second reader")
    context = memory.context(session)
    assert [each.content for each in context.tail] == [
        "Why is checkout slow?",
        *["[erased]"] * 2,
        "A token was refused.",
    ]
    check_all(context)
    memory.flush(session)
    assert "xcapybara" not in answers(memory, session) and "erased" not in memory.context(session).text()


def test_a_file_in_a_message_goes_from_the_envelope_too(memory, session):
    data = base64.b64encode(offer("Ydugong", "50,000")).decode()
    file = {"type": "file", "file": {"filename": "offer.md", "file_data": f"data:text/markdown;base64,{data}"}}
    memory.append(session, {"role": "user", "content": [{"type": "text", "text": "Read this."}, file]}, format="openai")
    assert data.lower() in answers(memory, session)
    assert memory.erase(session, document="offer.md") == 2
    told = answers(memory, session)
    assert data.lower() not in told and "ydugong" not in told

    source = {"type": "text", "media_type": "text/plain", "data": offer("Ydugong", "60,000").decode()}
    memory.append(session, {"role": "user", "content": [{"type": "document", "source": source}]}, format="anthropic")
    memory.erase(session, entry=memory.stats(session).last_seq)
    assert "ydugong" not in answers(memory, session)


def test_what_is_not_there_is_refused_and_changes_nothing(memory, session, settings):
    memory.append(session, {"role": "user", "content": "Hello."})
    for wrong in ({}, {"entry": 1, "document": "a"}, {"entry": 0}, {"document": ""}):
        with pytest.raises(InvalidRequest):
            memory.erase(session, **wrong)
    with pytest.raises(NotFound, match="no entry 2"):
        memory.erase(session, entry=2)

    async def erase():
        async with AsyncMemory(**settings) as other:
            await other.erase(session, "a.pdf")

    with pytest.raises(NotFound, match=r"no document 'a\.pdf'"):
        asyncio.run(erase())
    assert (memory.context(session).generation, memory.recall(session, 1).text) == (0, "Hello.")
