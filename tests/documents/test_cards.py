import json
import re
from base64 import b64encode
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from obsmem import Memory, UnreadableFile
from obsmem_processors.documents.passages import indexed_passages
from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.settings import IntakeSettings
from tests.docs import code_blocks
from tests.documents.files import joined_pdfs, pdf, picture, read, said
from tests.model.conftest import model  # noqa: F401
from tests.scripted_model import Completion, entries_of, observation

LEAD_IN = "Either party may terminate this Agreement upon the occurrence of any of the following:"


def test_a_lead_in_comes_with_its_list_and_no_item_comes_alone():
    text = f"{LEAD_IN}\n\n(a) A breach that lasts 30 days.\n\n(b) The other party's insolvency.\n"
    assert said("a.txt", text) == [f"{LEAD_IN} (a) A breach that lasts 30 days. (b) The other party's insolvency."]


def test_a_list_that_is_too_long_says_how_much_is_left():
    items = [f"- the loss of licence number {n} for the plant" for n in range(60)]
    [statement] = said("a.md", "\n".join(["# Terms\n", LEAD_IN, *items]))
    assert statement.endswith(f"[and {60 - statement.count('the loss of')} more in the list]")


def test_a_lead_in_that_leads_nowhere_is_left_out():
    assert said("a.md", f"The fee is EUR 40 a month.\n\n{LEAD_IN}\n\n# Annex") == ["The fee is EUR 40 a month."]


def test_a_sentence_is_whole_across_pages_with_headers_and_footers():
    bodies = [
        "The buyer shall pay each invoice within 30 days of the delivery,",
        "unless the goods are damaged.",
        "End.",
    ]
    pages = ([f"Acme terms, sheet {n}", "", "", body, "", "", f"Page {n} of 3"] for n, body in enumerate(bodies, 1))
    best = read("a.pdf", pdf(*pages))[1].findings[0]
    assert (best.text, best.span.place) == (f"{bodies[0]} {bodies[1]}", "page 1 to page 2")


def test_a_table_over_pages_is_counted_once_and_its_rows_are_found_with_their_header():
    header, rows = ["Part", "Name", "Price"], [[f"P-{n}", "Bolt", f"{n}.50"] for n in range(60)]
    data = pdf([header, *rows[:30]], [header, *rows[30:], ["Total", "", "1,800.00"]])
    assert said("a.pdf", data) == [
        "Table of 61 rows; columns | Part | Name | Price |; near its end | Total |  | 1,800.00 |"
    ]
    text, document = read("a.pdf", data)
    assert all(each.text.startswith("| Part | Name | Price |\n") for each in indexed_passages(text, document.places))


_PIECES = [
    "\n",
    "\n\n",
    "\f",
    "| a | 1 |",
    "|---|",
    "|",
    "# ",
    "(a) ",
    "- ",
    "1. ",
    ": ",
    ".",
    "Fee",
    "is 5",
    "表",
    "…",
    " ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*_PIECES, LEAD_IN, "x " * 900]), max_size=25).map("".join))
def test_any_text_gives_a_card_and_passages_within_its_lines(content):
    text, document = read("a.txt", f"Start\n{content}")
    spans = [*(each.span for each in document.findings if each.span), *indexed_passages(text, document.places)]
    assert all(1 <= each.line <= (each.last_line or each.line) <= text.count("\n") + 1 for each in spans)


def _accounted(memory):
    lines = [line for block in memory._backend.snapshot("s", 5).log.blocks for line in block.observations]
    counts = [int(re.match(r"\d+", line.text)[0]) for line in lines if line.subject == "documents"]
    return len({line.source for line in lines} - {None}), sum(counts)


def test_the_log_accounts_for_every_document_through_reflections_and_erasures():
    with Memory(observe_tokens=300, reflect_tokens=800) as memory:
        for number in range(80):
            memory.add_document("s", f"Invoice {number} is for EUR {number + 100}.".encode(), f"{number}.txt")
        memory.flush("s")
        by_line, by_count = _accounted(memory)
        assert by_line and by_count and by_line + by_count == 80
        memory.erase("s", document="0.txt")
        assert sum(_accounted(memory)) == len(memory.documents("s")) == 79
        assert all(card.finished and card.findings for card in memory.documents("s"))


def test_a_secret_is_in_neither_the_card_nor_a_dead_letter():
    secret = "ghp_" + "a1B2" * 9
    data = f"# Token {secret}\n\nThe deploy job signs in with {secret} every night.".encode()
    with Memory() as memory:
        memory.add_document("s", data, "a.md", {"token": secret})
        assert secret not in memory.documents("s")[0].model_dump_json() + memory.recall("s", 1).text
    raw = json.dumps({"source": "a.md", "file": {"data": b64encode(data).decode()}}).encode()
    letter = Intake(IntakeSettings()).dead_letter(raw, "why", "t:0:0", "s", datetime.now(UTC))
    assert json.loads(letter.record) == {"source": "a.md", "file": {"data": ""}} and not letter.whole


class Invoice(BaseModel):
    total: int | None = None


def _fill_total(request):
    [(seq, _, text)] = entries_of(request)
    if not (amount := re.search(r"EUR (\d+)", text)):
        return Completion("not JSON")
    value = {"field": "invoice.total", "sources": [seq], "quote": amount[0], "value": int(amount[1])}
    return Completion({"observations": [observation(f"The total is {amount[0]}.", seq)], "fields": [value]})


def test_each_card_has_its_own_fields_whatever_the_model_makes_of_its_neighbours(model):  # noqa: F811
    model.script = _fill_total
    with Memory(extractors={"invoice": Invoice}) as memory:
        for name, line in {
            "a": "The total is EUR 40.",
            "b": "The goods came on Monday.",
            "c": "The total is EUR 75.",
        }.items():
            memory.add_document("s", pdf(["Invoice"], [line]), name)
        memory.flush("s")
        fields = [[each.value for each in card.fields] for card in memory.documents("s")]
        assert fields == [[40], [], [75]]
        text = memory.context("s").text()
        assert "The total is EUR 75. [page 2]" in text and "The goods came on Monday." in text


def test_a_scan_goes_to_the_model_only_if_that_is_allowed(model):  # noqa: F811
    with Memory() as memory, pytest.raises(UnreadableFile, match="read_images"):
        memory.add_document("s", picture(), "scan.pdf")
    assert not model.requests
    model.next = [
        Completion({"text": "We received 40 pallets."}, prompt_tokens=900),
        Completion("I cannot.", prompt_tokens=900),
    ]
    with Memory(read_images=True) as memory:
        memory.add_document("s", joined_pdfs(pdf(["Cover."]), picture()), "scan.pdf")
        assert model.requests[0]["messages"][1]["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,")
        assert memory.search("pallets").hits[0].span.place == "page 2 (transcribed)"
        with pytest.raises(UnreadableFile, match="no transcript"):
            memory.add_document("s", picture("PNG"), "photo.png")


def test_the_manuals_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "supply.pdf").write_bytes(pdf(["Terms"], ["Give 30 days of notice to terminate."]))
    exec(code_blocks("docs/documents.md", "python")[0], {})
    assert capsys.readouterr().out.endswith("page 2 Give 30 days of notice to terminate.\n")


def test_a_long_question_that_quotes_a_term_finds_the_clause_under_that_caption():
    filler = "The parties shall meet and confer in good faith about every matter that either of them raises. " * 7
    with Memory() as memory:
        memory.add_document("s", f"9.2 Late payment. {filler}Interest then runs at 8%.".encode(), "a.txt")
        question = 'Which parts of this contract on "late fees" should a lawyer review, and what interest rate applies?'
        assert any("8%" in hit.text for hit in memory.search(question, source="a.txt").hits)
        assert not memory.search('interest "late fees"').hits
