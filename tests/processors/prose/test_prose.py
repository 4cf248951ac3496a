import pytest

from obsmem_processors.prose import Paragraph, paragraphs, ranked_sentences
from obsmem_processors.prose.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee uses v1.4, e.g. Tuesdays.", "It works!"],
        ["Die Wartung ist am 15. April um 9 Uhr.", "Bitte nichts deployen."],
        ["Frist: 3. Mai 2026.", "Das ist der 2. Versuch, z. B. mit ca. 5 Knoten."],
        ["Vom 1. 4. 2026 an gilt Nr. 7.", "Danach nicht."],
        ["I scaled it to 3.", "It did not help."],
        ["It is due on Sept. 15 at 9 a.m. Eastern.", "Is it?", '"No."', "Fine."],
        ["4.2. Notice is due in the U.S. Midwest.", "That's Ann's.", "Ask her."],
        ["Сервер упал, т. е. не отвечает.", "Мы его перезапустили."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    text = " ".join(expected)
    assert [(text[start:end], said) for start, end, said in sentences(text)] == [(each, each) for each in expected]


def test_a_script_without_spaces_has_sentences():
    assert [said for _, _, said in sentences("服务停了。已经修复。")] == ["服务停了。", "已经修复。"]


def test_an_endless_sentence_is_cut_and_marked():
    first, *_, last = pieces = [said for _, _, said in sentences("word " * 1_000)]
    assert first.endswith("word…") and last.startswith("…word")
    assert sum(piece.count("word") for piece in pieces) == 1_000


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_wrapped_sentence_is_whole_and_knows_its_lines(end):
    lines = [
        "# Lease",
        "The tenant keeps the garden in good order. The tenant",
        "shall not sublet the flat to",
        "anyone. Pets are welcome here.",
        "",
        "- Rent is due on Mondays.",
    ]
    assert [(each.line, each.last_line, each.text) for each in ranked_sentences(paragraphs(end.join(lines)))] == [
        (1, 1, "# Lease"),
        (2, 2, "The tenant keeps the garden in good order."),
        (2, 4, "The tenant shall not sublet the flat to anyone."),
        (4, 4, "Pets are welcome here."),
        (6, 6, "- Rent is due on Mondays."),
    ]


@pytest.mark.parametrize(
    ("filler", "fact"),
    [
        (
            "the parties have talked about many things over their long and friendly dealings",
            "Norvik Ltd shall pay $40,000 within 30 days.",
        ),
        (
            "die beiden seiten haben über viele dinge lange und sehr freundlich gesprochen",
            "Die Norvik GmbH muss bis zum 1. Mai genau 40.000 € zahlen.",
        ),
        ("双方 在长期 友好的 往来中 曾经 谈论过 许多 不同的 事情", "买方应当于2026年5月1日前支付40000元。"),
        ("strony rozmawiały o wielu sprawach przez długi czas", "Norvik zapłaci Kowalskiemu 40 000 złotych do 1 maja."),
    ],
)
def test_the_sentence_with_the_facts_ranks_first_after_the_opening(filler, fact):
    words = filler.split()
    texts = [" ".join([*words[n % 5 :], *words[: n % 5], words[n // 5]]) for n in range(40)]
    texts.insert(25, fact)
    ranked = list(ranked_sentences(Paragraph(line, text) for line, text in enumerate(texts, 1)))
    assert all(0 < each.worth < 1 for each in ranked)
    assert max(ranked[4:], key=lambda each: each.worth).text == fact


def test_a_repeated_sentence_comes_once_and_navigation_ranks_low():
    menu, text = Paragraph(1, "Home, prices and our 24 hour support", weight=0.2), Paragraph(2, "The bridge is shut.")
    first, second = ranked_sentences([menu, text, text])
    assert first.worth < second.worth


def test_an_item_repeats_the_line_that_forbids_it():
    text = "Visitors must not:\n\n- feed the animals\n- climb the fence\n\nBring along:\n\n- a warm coat"
    assert [each.text for each in ranked_sentences(paragraphs(text)) if "- " in each.text] == [
        "Visitors must not: … - feed the animals",
        "Visitors must not: … - climb the fence",
        "- a warm coat",
    ]


def test_a_sentence_runs_on_across_a_page_break():
    text = "The supplier replaces every broken part free of charge, unless\n\n12\n\nthe buyer opened the case."
    [only] = ranked_sentences(paragraphs(text))
    assert (only.line, only.last_line, only.text) == (1, 5, text.replace("\n\n12\n\n", " "))


@pytest.mark.parametrize("act", ["hereby permits", "grants", "guarantees"])
def test_a_sentence_that_is_itself_the_act_outranks_one_that_tells_of_it(act):
    opening = [f"This is line {word} of the letter from the council." for word in ("one", "two", "three", "four")]
    told, done = (
        "The board discussed the club's use of the boathouse.",
        f"The board {act} the club its use of the quay.",
    )
    *_, telling, doing = ranked_sentences(Paragraph(1, text) for text in [*opening, told, done])
    assert doing.worth > 1.2 * telling.worth
