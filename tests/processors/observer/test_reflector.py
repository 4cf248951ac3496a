import random

from hypothesis import given
from hypothesis import strategies as st

from obsmem_processors.blocks import render
from obsmem_processors.reflector import reflect
from obsmem_processors.tokens import count_tokens
from tests.processors.observer.support import block_of, made_up_words, noted, tool


def routine(number, first=10, words=8, **fields):
    rng = random.Random(first)
    return [noted(made_up_words(rng, words), seq, **fields) for seq in range(first, first + number)]


def ruled(text, seq, kind="instruction", actor="user"):
    return noted(text, seq, kind=kind, actor=actor, priority="high", rank=0.9)


def test_counts_from_outputs_that_may_overlap_are_not_added():
    repeats = [noted("ERROR pool exhausted", n, kind="error", count=301, id=f"b.{n}") for n in (1, 5, 9)]
    [merged] = reflect(repeats, 1_000)
    assert (merged.id, merged.count, merged.sources) == ("b.1", 301, (1, 5, 9))
    assert (merged.time, merged.until) == (repeats[0].time, repeats[2].time)


def test_merged_identifiers_last_through_later_reflections():
    errors = [block_of([tool(f"ERROR job j{n} failed")], first=n).observations[0] for n in range(1, 8)]
    [merged] = reflect(reflect(errors[:5], 1_000) + errors[5:], 1_000)
    assert (merged.text, merged.count) == ("ERROR job <j1, j2, j3, j4, j5, j6, j7> failed", 7)


@given(st.sets(st.integers(1, 3_000), min_size=1, max_size=40), st.sampled_from([1, 7]), st.integers(0, 400))
def test_a_merged_line_names_every_entry_that_it_came_from(some, step, more):
    seqs = sorted(some | set(range(1, step * more, step)))
    said = [noted("Ping.", seq, kind="statement", actor="user", id=str(seq)) for seq in seqs]
    [merged] = reflect(reflect(said[::2], 1_000) + reflect(said[1::2], 1_000), 1_000)
    named = {seq for first, last in merged.ranges for seq in range(first, last + 1)}
    assert named == set(seqs) if len(seqs) <= 256 else named >= set(seqs)
    assert len(merged.sources) <= 32 and len(merged.ranges) <= 256


def test_what_users_say_with_other_numbers_is_never_merged():
    said = [noted(f"My room is {n}.", n, kind="statement", actor="user") for n in range(1, 9)]
    assert reflect(said, 1_000) == said


def test_the_oldest_go_first_and_the_next_oldest_are_shortened():
    log = routine(60, words=40, kind="statement")
    kept = reflect(log, count_tokens(render(log)) // 2)
    assert kept[-1] == log[-1]
    assert kept[0].sources > log[0].sources
    assert "…" in kept[0].text
    assert [each.sources for each in kept] == sorted(each.sources for each in kept)


def test_instructions_and_decisions_outlast_newer_errors():
    old = [ruled("Never page at night.", 1), ruled("Kept v2 because of the tax fix.", 2, "decision", "assistant")]
    log = old
    for generation in range(1, 8):
        log = reflect(log + routine(80, 100 * generation, kind="error", priority="high", rank=1.0), 500)
    assert log[:2] == old


def test_an_unusual_decision_outlasts_a_thousand_of_one_pattern_which_leave_room_for_news():
    unusual = ruled("Leaving the replica lagging because finance reads its snapshot.", 1, "decision", "assistant")
    usual = [ruled(f"Closed alert {n} because it cleared.", n, "decision", "assistant") for n in range(2, 1_000)]
    news = noted("ERROR the disk is full", 1_000, kind="error", rank=0.6)
    kept = reflect([unusual, *usual, news], 500)
    assert (kept[0], kept[-2], kept[-1]) == (unusual, usual[-1], news)


def test_a_superseded_instruction_goes():
    old, other = ruled("Send a PDF.", 1).model_copy(update={"id": "a"}), ruled("Never restart db-1.", 2)
    new = ruled("Send a spreadsheet instead.", 3).model_copy(update={"supersedes": ("a",)})
    assert [each.text for each in reflect([old, other, new], 1_000)] == [other.text, new.text]


def test_an_old_error_never_outlasts_the_same_tools_latest_output():
    failed = noted("2 failed", 1, kind="error", tool="pytest", rank=0.9)
    passed = noted("12 passed", 2, tool="pytest", rank=0.1)
    assert reflect([failed, passed, *routine(50, tool="ls")], 200)[:2] == [failed, passed]


def test_a_pinned_observation_is_neither_merged_nor_shortened():
    pinned = routine(1, first=1, words=50, id="1-9.1", rank=0.0)[0]
    twin = pinned.model_copy(update={"id": "1-9.2"})
    assert reflect([pinned, twin, *routine(200)], 600, ["1-9.1"])[0] == pinned


@given(st.integers(0, 80), st.integers(0, 600), st.sampled_from(["instruction", "error"]), st.booleans())
def test_it_always_ends_within_its_target(number, max_tokens, kind, pin):
    log = [each.model_copy(update={"id": f"o{n}"}) for n, each in enumerate(routine(number, kind=kind, actor="user"))]
    kept = reflect(log, max_tokens, [each.id for each in log] if pin else ())
    tokens = count_tokens(render(kept))
    assert tokens <= max_tokens
    assert len(kept) == number or tokens > max_tokens - 60
