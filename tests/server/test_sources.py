import pytest
from hypothesis import given
from hypothesis import strategies as st

from obsmem.server import sources
from obsmem_schemas.findings import Span

NOISE = [f"09:15:{n % 60:02} INFO served /cart/{n} from the pool in {n % 9} ms" for n in range(3_000)]
TEXTS = st.lists(st.sampled_from(["\n", "a\n" * 150, "b" * 15_000, "İ😀", "\r\n"]), max_size=12).map("".join)


def found(text, wanted):
    return [text[start:end] for start, end in sources.matching_lines(text, wanted)]


def test_a_reworded_observation_finds_its_line():
    line = "09:16:02 ERROR İstanbul pool EXHAUSTED for db-7 after 5000 ms"
    text = "\n".join(["İ" * 50, *NOISE, line, *NOISE])
    assert found(text, "The pool of db-7 was exhausted") == [line]
    assert found(text, "zebra") == found(text, "") == []


def test_a_line_of_common_words_is_found_whole():
    text = "\n".join(["disk ok", "node full"] * 500 + ["disk full"])
    assert found(text, "Disk full") == ["disk full"]


def test_parts_and_repeats_are_all_marked():
    text = "\n".join([*NOISE, "Traceback in refunds.py", *NOISE, "KeyError: currency", "Traceback in refunds.py"])
    assert sorted(found(text, "Traceback in refunds.py … KeyError: currency")) == [
        "KeyError: currency",
        *["Traceback in refunds.py"] * 2,
    ]


def test_only_the_place_is_marked_in_one_long_line():
    [match] = found(" ".join([*NOISE, "quota exceeded", *NOISE]), "quota exceeded")
    assert "quota exceeded" in match
    assert len(match) < 1_000


@pytest.mark.parametrize(
    ("original", "span", "marked"),
    [
        ("a\nb\nc\nd", Span(line=2, last_line=3), "b\nc"),
        ("a\rb\rc", Span(line=3), "c"),
        ('{"a/b": [1, {"x": 2}]}', Span(path="/a~1b/1"), '{"x": 2}'),
        ('{"out": "a\\nb\\u00e9\\nc"}', Span(path="/out", line=2), "bé"),
        ("a\nb", Span(), ""),
    ],
)
def test_a_span_is_opened_exactly(original, span, marked):
    text, [(start, end)] = sources.opened(original, [span], span)
    assert text[start:end] == marked


@pytest.mark.parametrize(("spans", "status"), [("[", 422), ('[{"line": -1}]', 422), ('[{"path": "/gone"}]', 404)])
def test_a_bad_span_is_an_error(http, spans, status):
    http.post("/v1/events", json={"session": "s", "role": "tool", "content": '{"a": 1}'})
    assert http.get("/inspector/original", params={"session": "s", "entry": 1, "spans": spans}).status_code == status


@given(TEXTS)
def test_pages_are_bounded_and_add_up_in_both_directions(text):
    forward, backward = [(0, 0)], [(len(text), len(text))]
    while forward[-1][1] < len(text):
        forward.append(sources.page_from(text, forward[-1][1]))
        assert forward[-1][0] < forward[-1][1]
    while backward[0][0] > 0:
        backward.insert(0, sources.page_until(text, backward[0][0]))
        assert backward[0][0] < backward[0][1]
    for spans in (forward, backward):
        pages = ["".join(sources.pieces(text, span, [(3, 16_000), (10, 20), (30_000, 30_001)])) for span in spans]
        assert "".join(pages) == text
        assert all(len(page) <= sources.PAGE_CHARS and page.count("\n") <= sources.PAGE_LINES for page in pages)


@given(TEXTS, TEXTS)
def test_the_page_around_a_match_shows_it(before, after):
    text = f"{before} needle {after}"
    matches = sources.matching_lines(text, "needle")
    assert "needle" in "".join(sources.pieces(text, sources.page_around(text, matches[0]), matches)[1::2])


@pytest.mark.parametrize(
    ("sample", "like", "unlike"),
    [
        (
            "09:16:00 ERROR failed trace=ab12cd",
            "09:17:31 ERROR failed trace=fedcba",
            "09:16:00 ERROR failed span=ab12cd",
        ),
        ("web-1   9 (a+)", "web-22 10 (a+)", "web-1   9 (a+) and more"),
        ("Traceback 1\n  in a.py", "Traceback 2\n  in a.py", "Traceback 3\n  in b.py"),
    ],
)
def test_repeats_differ_only_in_numbers_and_ids(sample, like, unlike):
    text = "\n".join([sample, unlike, like, f"not {like}"])
    assert [text[start:end] for start, end in sources.repeats(text, (0, len(sample)))] == [like]
