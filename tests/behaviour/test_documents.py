import httpx2
import pytest

from obsmem import InvalidEvent, NotFound, UnreadableFile
from obsmem.integrations import RecallTool
from tests.documents.files import pdf, picture


def contract(days):
    return pdf(
        ["Supply agreement", "", "The fee is EUR 400 a month."],
        [f"Either party may terminate with {days} days of notice."],
    )


def test_a_file_gets_a_card_and_its_hits_name_their_page(memory, session, tmp_path):
    (path := tmp_path / "terms [final].pdf").write_bytes(contract(30))
    memory.add_document(session, path, tags={"year": 2026})
    with pytest.raises(UnreadableFile, match=r"scan\.pdf cannot be read: it is a scan"):
        memory.add_document(session, picture(), "scan.pdf", wait=True)
    with pytest.raises(InvalidEvent, match="No such file"):
        memory.add_document(session, tmp_path / "missing.pdf")
    [waiting] = memory.documents(session, name=path.name)
    assert (waiting.tags, waiting.extent, waiting.finished) == ({"year": "2026"}, "2 pages", False)
    memory.flush(session)
    assert memory.documents(session) == [waiting.model_copy(update={"finished": True})]
    assert "30 days of notice. [page 2]" in memory.context(session).text()
    assert memory.search("notice", session).hits[0].span.place == "page 2"
    assert "[page 2]\n" in memory.recall(session, grep="notice", source=path.name).text
    memory.forget(session)
    assert memory.documents(session) == []


def test_a_new_version_supersedes_the_old_and_the_same_bytes_do_nothing(memory, session):
    first = contract(30)
    for data in (first, first):
        memory.add_document(session, data, "terms.pdf")
    memory.flush(session)
    assert memory.stats(session).events == 1 and memory.search("30", session).hits
    memory.add_document(session, contract(60), "terms.pdf")
    memory.flush(session)
    [card] = memory.documents(session)
    assert (card.version, card.entry, card.replaces) == (2, 2, 1)
    lines = [line for block in memory._backend.snapshot(session, 5).log.blocks for line in block.observations]
    outdated = {name for line in lines for name in line.supersedes}
    current = " ".join(line.text for line in lines if line.id not in outdated)
    assert "60 days" in current and "EUR 400" in current and "30 days" not in current
    assert {hit.span.entry for hit in memory.search("days of notice", session).hits} == {2}
    assert "60 days" in memory.recall(session, source="terms.pdf").text
    assert "version 1, replaced by entry 2" in memory.recall(session, grep="30 days").text


@pytest.mark.parametrize("stop", [".", ""], ids=["a finding", "a title"])
def test_a_version_that_is_replaced_in_the_tail_never_passes_for_current(memory, session, stop):
    memory.add_document(session, f"The notice period is 30 days{stop}".encode(), "acme.txt", wait=True)
    before = memory.context(session).text()
    memory.add_document(session, b"The notice period is 90 days.", "acme.txt", wait=True)
    assert memory.context(session).text() == (
        f'{before}\n\n<tool_output source="acme.txt">\n'
        "[Version 2 of this document. It replaces the earlier one (entry 1), which is out of date.]\n"
        "The notice period is 90 days.\n</tool_output>"
    )
    assert memory.recall(session, 1).about.endswith("version 1, replaced by entry 2")
    memory.flush(session)
    log = memory.context(session).text()
    assert "90 days" in log and "30 days" not in log
    assert "replaced by entry 2" in RecallTool(memory, session)({"entry": 1})
    assert "replaced by entry 2" in memory.recall(session, 1, grep="30").text
    assert memory.recall(session, 2).about.endswith("version 2")


def test_tags_and_names_filter_cards_search_recall_and_the_tool(memory, session):
    memory.add_document(session, b"Acme pays the fee by transfer.", "a.txt", ["customer=acme", "urgent"])
    memory.add_document(session, b"Borg pays the fee by cheque.", "b.txt", {"customer": "borg"})
    memory.append(session, {"role": "user", "content": "Is the fee late?", "metadata": {"customer": "acme"}})

    def found(query="fee", **filters):
        return sorted(hit.span.entry for hit in memory.search(query, session, **filters).hits)

    assert found(tags={"customer": "acme"}) == found("", tags={"customer": "acme"}) == [1, 3]
    assert (found(tags=["customer"]), found(tags=["customer=acme", "urgent"]), found(source="b.txt")) == (
        [1, 2, 3],
        [1],
        [2],
    )
    assert "Acme" not in memory.recall(session, grep="fee", tags={"customer": "borg"}).text
    assert [card.name for card in memory.documents(session, tags=["urgent"])] == ["a.txt"]
    with pytest.raises(NotFound):
        memory.recall(session, source="c.txt")
    tool = RecallTool(memory, session)
    assert tool({"documents": "*", "tags": "customer=borg"}) == (
        "#2 b.txt (text file)\n  Tags: customer=borg\n  Borg pays the fee by cheque.\n"
    )
    assert "cheque" not in tool({"query": "fee", "source": "a.txt"})


def test_a_file_is_uploaded_as_the_body(server, session):
    address = f"{server['url']}/v1/sessions/{session}"
    with httpx2.Client(trust_env=False) as client:
        assert client.post(f"{address}/documents?name=a.pdf&tag=k=v", content=contract(30)).status_code == 204
        refused = client.post(f"{address}/documents?name=b.pdf", content=picture())
        assert (refused.status_code, refused.json()["error"]) == (422, "unreadable_file")
        assert client.post(f"{address}/documents", files={"file": b"Text."}).status_code == 422
        assert [card["tags"] for card in client.get(f"{address}/documents").json()] == [{"k": "v"}]
        assert client.get(f"{address}/cards?tag=k").json()["text"].startswith("#1 a.pdf (PDF, 2 pages")
