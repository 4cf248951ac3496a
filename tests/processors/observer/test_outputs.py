import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obsmem_processors.blocks import make_block
from obsmem_processors.observer import observe
from obsmem_processors.reflector import reflect
from obsmem_schemas.findings import Finding
from obsmem_schemas.limits import BLOCK_BYTES
from tests.processors.observer.support import (
    assistant,
    block_of,
    called,
    holding,
    job_of,
    log,
    made_up_words,
    noted,
    shrinkage,
    tool,
    user,
)

FATAL = "FATAL ledger checksum mismatch in shard eu-7"


def test_a_call_is_kept_with_its_arguments_and_its_errors():
    events = called("logs", {"pod": "api-7f9c", "since": "1h"}, log(200, planted=[FATAL, "ERROR card declined"]))
    block = block_of(events)
    fatal = holding(block, FATAL)
    assert (fatal.kind, fatal.priority, fatal.actor, fatal.tool) == ("error", "high", "tool", "logs")
    assert (fatal.arguments, fatal.sources) == ("pod=api-7f9c, since=1h", (1, 2))
    assert [(span.entry, span.line) for span in fatal.spans] == [(2, 67)]
    assert "card declined" in block.text
    assert shrinkage(events) >= 10


def test_a_line_does_not_repeat_the_name_that_its_call_gives():
    found = [Finding(text="State: OOMKilled", owner=pod, rank=1, line=1, error=True) for pod in ("api-1", "api-2")]
    call, result = called("describe", {"pod": "api-1"}, "[a digest]")
    block = block_of([call, result | {"digested": True, "findings": found, "raw_tokens": 20_000}])
    assert "describe(pod=api-1): State: OOMKilled" in block.text and "api-2: State: OOMKilled" in block.text


def test_a_digested_output_is_read_from_its_findings():
    found = [Finding(text=FATAL, rank=1, line=9_000, count=3, error=True)]
    block = block_of([tool("[a digest]", digested=True, findings=found, raw_tokens=200_000)])
    assert holding(block, FATAL).count == 3


def test_what_outputs_repeat_is_said_once_with_its_identifiers():
    events = [tool(log(60, seed=n, planted=[f"ERROR order ORD-{n}77 failed after {n}5ms"])) for n in range(1, 7)]
    error = holding(block_of(events), "failed after")
    assert (error.count, error.sources) == (6, (1, 2, 3, 4, 5, 6))
    assert error.text.endswith(
        "<ORD-177, ORD-277, ORD-377, ORD-477, ORD-577, ORD-677> failed after <15ms, 25ms, 35ms, 45ms, 55ms, 65ms>"
    )


def test_a_finding_is_kept_whole_or_not_at_all():
    rng = random.Random(0)
    found = [Finding(text=made_up_words(rng, 90), owner=f"pod-{n}", rank=0.9, line=n, error=True) for n in range(40)]
    lines = block_of([tool("[a digest]", digested=True, findings=found, raw_tokens=50_000)]).observations
    assert 0 < len(reflect(lines, 900)) < len(lines) < len(found)
    assert {line.text for line in (*lines, *reflect(lines, 900))} <= {finding.statement for finding in found}


def test_a_changed_value_is_no_repeat():
    reads = [called("get", {"key": "replicas"}, f"name: api\nreplicas: {n}", f"c{n}") for n in (3, 5)]
    assert block_of([*reads[0], *reads[1]]).observations[0].text == "name: api | replicas: <3, last 5>"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"pod": "a", "since": "10m"}, {"since": "2026-03-02T09:00:00Z", "pod": "a", "end_time": None}, True),
        ({"command": "kubectl logs a --since=5m --tail 90"}, {"command": "kubectl logs a"}, True),
        ({"pod": "a"}, {"pod": "b"}, False),
        ({"from": "Oslo", "to": "Rome"}, {"from": "Oslo", "to": "Bern"}, False),
        ({"from": "NY", "to": "LA"}, {"from": "NY", "to": "SF"}, False),
        ({"file": "a.py", "start": 100}, {"file": "a.py", "start": 200}, False),
    ],
)
def test_a_look_is_a_call_without_its_times(first, second, same):
    lines = block_of([*called("see", first, "all is well"), *called("see", second, "it is down", "c2")]).observations
    assert (lines[0].subject == lines[1].subject) == same


def test_a_second_restart_is_another_event():
    restarts = [called("shell", {"command": "kubectl rollout restart deploy/api"}, "ok", f"c{n}") for n in (1, 2)]
    lines = block_of([*restarts[0], *restarts[1]]).observations
    assert [(line.marks, line.subject) for line in lines] == [(("change",), None)] * 2


def test_lookups_with_answers_of_one_pattern_share_a_line():
    calls = [called("order", {"id": n}, f"order {n} has shipped", f"c{n}") for n in range(100, 160)]
    [line] = block_of([event for call in calls for event in call]).observations
    assert (line.count, line.ranges) == (60, ((1, 120),))
    assert "order <100 to 159, last 159> has shipped" in line.text


def test_one_failure_stands_out_of_a_stream_of_small_outputs():
    events = [tool(f'10.0.0.1 "GET /orders/{n} HTTP/1.1" {503 if n == 700 else 200} 31') for n in range(1_000, 1, -1)]
    block = block_of(events)
    assert holding(block, '/orders/700 HTTP/1.1" 503').kind == "error"
    assert len(block.observations) == 2


def test_an_odd_line_of_a_large_output_gets_a_line_of_its_own():
    odd, usual = Finding(text="GET /cart took 93s", rank=0.7, line=50), Finding(text="started", rank=0.4, line=1)
    found = holding(block_of([tool("[a digest]", digested=True, findings=[odd, usual], raw_tokens=90_000)]), "93s")
    assert (found.text, found.priority) == (odd.text, "medium")


def test_small_outputs_of_one_pattern_keep_their_own_identifiers():
    events = [tool(f"2026-03-02T09:0{n}:00Z ERROR payment for order {n}4711 was declined") for n in range(1, 4)]
    text = block_of(events).text
    assert all(f"{n}4711" in text for n in range(1, 4))


def test_a_source_listing_has_no_errors():
    code = [
        "try:",
        "    n = int(text)",
        "except ValueError as error:",
        "    raise Invalid(text) from error",
        "",
        "go(n)",
    ]
    listing = "[File: parse.py]\n" + "\n".join(f"{number}:{line}" for number, line in enumerate(code, 1480))
    assert {each.kind for each in block_of(called("open", {"path": "parse.py"}, listing)).observations} == {"action"}


def test_a_call_without_a_result_and_a_result_without_a_call_are_both_kept():
    call, _ = called("scale", {"replicas": 3}, "")
    text = block_of([tool("restarted api-2", call_id="never-sent"), call]).text
    assert "restarted api-2" in text
    assert "assistant: called scale(replicas=3)" in text


def test_a_long_argument_leaves_room_for_the_others():
    assert (
        "path=/srv/app.py" in block_of(called("write", {"content": "x = 1\n" * 900, "path": "/srv/app.py"}, "ok")).text
    )


def test_output_that_is_all_distinct_errors_still_shrinks_fivefold():
    rng = random.Random(0)
    assert shrinkage([tool(f"ERROR {made_up_words(rng, 6)}") for _ in range(500)]) >= 5
    assert shrinkage([tool("\n".join(f"ERROR {made_up_words(rng, 6)}" for _ in range(90))) for _ in range(9)]) >= 5


def test_the_least_important_goes_first():
    order = "Never delete volumes."
    events = [user(order), *called("logs", {}, log(99, planted=[FATAL])), *called("ls", {}, "a.txt\nb.txt", "c2")]
    kinds = {tuple(each.kind for each in block_of(events, max_tokens=n).observations) for n in range(25, 90, 2)}
    assert {("instruction",), ("instruction", "error", "action")} <= kinds
    assert {each[0] for each in kinds} == {"instruction"}


_PIECES = ["Always ", "because ", "ERROR ", "\n", "\n\n", "- ", "```", ": ", ". ", " - ", "I ", "yesterday ", "**", "1"]
_TEXT = st.lists(st.sampled_from(_PIECES) | st.text(max_size=8), max_size=30).map("".join)
_ARGUMENTS = _TEXT | st.sampled_from(['{"a": "\\ud800"}', "[" * 5_000, '{"a": [1, {"b": null}]}', "7", "null"])
_EVENTS = st.one_of(
    st.builds(user, _TEXT),
    st.builds(tool, _TEXT | st.just('{"labels": 1, "alerts": [{}]}'), call_id=st.just("c")),
    st.builds(
        lambda text, given: assistant(text, tool_calls=[{"id": "c", "name": "f", "arguments": given}]),
        _TEXT,
        _ARGUMENTS,
    ),
)


@settings(max_examples=50)
@given(st.lists(_EVENTS, min_size=1, max_size=12), st.integers(0, 400), st.sampled_from([1, 12]))
def test_any_job_gives_the_same_block_within_its_limit(events, max_tokens, repeats):
    events = [each | {"content": f"{n} " * bool(n) + each["content"]} for n in range(repeats) for each in events]
    block = block_of(events, max_tokens=max_tokens)
    assert block.tokens <= max_tokens
    assert block.to_json() == block_of(events, max_tokens=max_tokens).to_json()
    for observation in block.observations:
        assert observation.actor in {events[seq - 1]["role"] for seq in observation.sources}


def test_text_without_breaks_is_observed():
    for content in (" " * 200_000, "a" * 20_000, "- " * 20_000, "<|endoftext|>\0" * 2_000, "a:\n" * 5_000):
        job = job_of([user(content), assistant(content), tool(content)], max_tokens=500)
        assert make_block("1-3", 1, 3, observe(job), "extractive").tokens <= 500


def test_a_block_stays_within_its_bytes_whatever_its_tokens():
    rng = random.Random(0)
    many = [noted(made_up_words(rng, 3), seq, source="é" * 500) for seq in range(1, 1_500)]
    block = make_block("r1", 1, 1_500, reflect(many, 10**7), "extractive")
    assert BLOCK_BYTES / 2 < len(block.to_json()) <= BLOCK_BYTES


def test_a_long_line_of_numbers_is_told_with_its_own_values():
    readings = [tool(f"intr {total} " + "0 " * 170 + "7", tool="stat", source=str(total)) for total in (4101, 4388)]
    assert [each.text.split()[1] for each in block_of(readings).observations] == ["4101", "4388"]


@pytest.mark.parametrize("rows", [8, 120])
def test_a_table_with_consecutive_ids_is_no_numbered_file(rows):
    lines = [f"{n:>5}  {'FAILED' if n == 6 else 'done':<8} {3 * n % 7:>7}  export" for n in range(1, rows + 1)]
    block = block_of([tool("\n".join(["   ID  STATUS   SECONDS  JOB", *lines]))])
    assert any(each.kind == "error" and "FAILED" in each.text for each in block.observations)
