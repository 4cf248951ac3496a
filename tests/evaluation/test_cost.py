from datetime import UTC, datetime, timedelta

import pytest

from obsmem import Memory
from obsmem.evaluation.cost.billing import Cache, Input, Piece, Prompt
from obsmem.evaluation.cost.simulation import (
    COMPACTION,
    COMPACTION_UNCACHED,
    FULL,
    FULL_UNCACHED,
    OBSMEM,
    RETRIEVAL,
    simulate,
)
from obsmem.evaluation.cost.terms import Assumptions
from obsmem_schemas.events import Event
from obsmem_streams.settings import load_settings

START = datetime(2026, 3, 2, tzinfo=UTC)


def sized(role, tokens, **fields):
    """An event that costs exactly `tokens`, with its framing."""
    return {"session": "s", "role": role, "content": " the" * (tokens - 4), **fields}


def run(events, settings=None, **terms):
    """A plain input token costs one dollar here."""
    return simulate(
        map(Event.model_validate, events), Assumptions(input_price=1e6, **terms), load_settings(**settings or {})
    )


def chat(turns):
    for turn in range(turns):
        time = START + timedelta(minutes=turn)
        asked = " ".join(f"We moved service{turn}x{n} to rack {n * turn} because host{n} was full." for n in range(12))
        yield {"session": "s", "role": "user", "content": asked, "time": time}
        yield {"session": "s", "role": "assistant", "content": f"Noted, that was move {turn}.", "time": time}


def test_the_cache_reads_only_marked_prefixes_of_some_size():
    a, b, c, note = (Piece(key, tokens) for key, tokens in zip("abcn", (2_000, 300, 50, 7), strict=True))
    cache = Cache(300)
    assert cache.split(Prompt([b], [1]), START) == Input(plain=300)
    assert cache.split(Prompt([a, b, note], [1, 2]), START) == Input(written=2_300, plain=7)
    assert cache.split(Prompt([a, b, c, c], [1, 4]), START) == Input(read=2_300, written=100)
    assert cache.split(Prompt([a, b, c, b], [4]), START) == Input(read=2_300, written=350)
    assert cache.split(Prompt([a, c], [2]), START + timedelta(seconds=300)) == Input(read=2_000, written=50)
    assert cache.split(Prompt([a, c], [2]), START + timedelta(seconds=601)) == Input(written=2_050)


def test_a_short_history_is_priced_as_by_hand():
    events = [sized("system", 2_000), sized("user", 100), sized("assistant", 10), sized("user", 50)]
    bills = run(events, retrieval_tokens=40).bills
    assert bills[FULL_UNCACHED].call_dollars == pytest.approx([2_100 + 5 * 10, 2_160])
    assert bills[FULL].call_dollars == pytest.approx([2_100 * 1.25 + 5 * 10, 2_100 * 0.1 + 60 * 1.25])
    assert bills[COMPACTION].call_dollars == bills[FULL].call_dollars
    assert bills[RETRIEVAL].call_dollars[1] == pytest.approx(2_000 * 0.1 + (40 + 60) * 1.25)


def test_until_it_observes_obsmem_costs_its_recall_tool_more():
    call = {"id": "c1", "name": "look", "arguments": '{"at": 1}'}
    asked = {"session": "s", "role": "assistant", "content": "", "tool_calls": [call]}
    bills = run([sized("user", 2_000), asked, sized("tool", 300, call_id="c1"), sized("assistant", 10)]).bills
    [extra] = {own - full for own, full in zip(bills[OBSMEM].prompt_tokens, bills[FULL].prompt_tokens, strict=True)}
    assert 100 < extra < 400
    assert bills[OBSMEM].read_tokens == 2_000 + extra


def test_a_full_window_slides_or_is_compacted():
    report = run([sized("user", 4_000), sized("assistant", 1_000)] * 3, window_tokens=10_000)
    bills = report.bills
    assert bills[FULL].prompt_tokens == [4_000, 9_000, 9_000]
    assert bills[FULL].read_tokens == 4_000
    assert (bills[COMPACTION].prompt_tokens, report.compactions) == ([4_000, 9_000, 900 + 5_000], 1)
    assert bills[COMPACTION].upkeep_dollars == pytest.approx(9_000 * 0.1 + 100 + 900 * 5)
    assert bills[COMPACTION_UNCACHED].upkeep_dollars == pytest.approx(9_100 + 900 * 5)


def test_baselines_cut_an_output_that_obsmem_digests():
    log = "\n".join(f"2026-03-02 09:00:00 INFO request {n} took {n % 97}ms" for n in range(2_000))
    events = [sized("user", 10), {"session": "s", "role": "tool", "content": log}]
    sizes = {name: bill.prompt_tokens for name, bill in run(events, window_tokens=20_000).bills.items()}
    assert sizes.pop(OBSMEM)[0] < 2_000 and all(size == [18_000] for size in sizes.values())
    assert run(events, cut_tokens=500).bills[FULL].prompt_tokens == [510]


def test_a_pause_expires_the_cache_and_a_long_one_is_observed():
    def after(**pause):
        later = START + timedelta(**pause)
        return run([sized("user", 2_000, time=START), sized("assistant", 10), sized("user", 10, time=later)])

    assert after(minutes=4).bills[FULL].read_tokens == 2_000
    assert (after(minutes=6).bills[FULL].read_tokens, after(minutes=6).observations) == (0, 0)
    assert after(hours=1).observations == 1


def test_repeats_are_dropped_and_sessions_are_apart():
    events = [sized("user", 2_000, id="1", time="9999-12-31T23:59Z"), sized("user", 2_000, id="1")]
    report = run([*events, sized("user", 2_000, session="other")])
    assert (report.sessions, report.bills[FULL].prompt_tokens, report.bills[FULL].read_tokens) == (2, [2_000] * 2, 0)


def test_the_log_is_the_one_that_memory_makes_and_upkeep_has_its_price():
    settings = {"observe_tokens": 1_000, "reflect_tokens": 800}
    with Memory(**settings) as memory:
        for event in chat(40):
            memory.append("s", event)
        generation = memory.stats("s").generation
    cheap, dear = run(chat(40), settings), run(chat(40), settings, observer_price=1)
    assert cheap.reflections == generation > 0
    assert max(cheap.bills[OBSMEM].prompt_tokens) < 2_500 < max(cheap.bills[FULL].prompt_tokens)
    assert dear.bills[OBSMEM].upkeep_dollars == pytest.approx(10 * cheap.bills[OBSMEM].upkeep_dollars)
    assert cheap.bills[OBSMEM].upkeep_tokens > cheap.raw_tokens
    assert cheap.bills[OBSMEM].dollars == pytest.approx(
        sum(cheap.bills[OBSMEM].call_dollars) + cheap.bills[OBSMEM].upkeep_dollars
    )


def test_every_request_of_a_job_is_counted():
    whole = run(chat(40), {"observe_tokens": 8_000})
    split = run(chat(40), {"observe_tokens": 8_000, "model_window_tokens": 4_000})
    assert whole.observations == split.observations == 1
    assert split.bills[OBSMEM].upkeep_tokens > whole.bills[OBSMEM].upkeep_tokens + 1_000 > 8_000
