"""Each fault of a model, seen through `Memory`: the real SDK against the scripted server."""

import sqlite3
import time

import pytest
from typer.testing import CliRunner

from obsmem import Memory, Timeout
from obsmem.cli import make_app
from tests.model.support import reply
from tests.scripted_model import DROP, HANG, Completion, Status, entries_of, observation, prompt_of

pytestmark = pytest.mark.filterwarnings("ignore:.*model")

RULE = "Never restart the primary database during business hours."
FATAL = "FATAL connection pool exhausted on billing-db"
EVENTS = [
    {"role": "user", "content": RULE},
    {"role": "tool", "tool": "logs", "content": f"INFO started\n{FATAL}"},
    {"role": "assistant", "content": "The pool is too small."},
]
VALID = reply(observation("The pool is too small.", 3, actor="assistant")).content
BAD_REPLIES = {
    "refusal": Completion(None, refusal="I cannot help with that."),
    "refusal in words": Completion("I cannot help with that."),
    "filtered": Completion(VALID, "content_filter"),
    "empty": Completion(""),
    "null": Completion(None),
    "no observations": reply(),
    "cut off": Completion(VALID, "length"),
    "looping lines": reply(*VALID["observations"] * 6),
    "looping words": reply(observation("the pool is " * 12, 2)),
    "unparsable": Completion('{"observations": [{"text": '),
    "wrong form": Completion({"observations": ["The pool is too small."]}),
    "deeply nested": Completion('{"observations": ' + "[" * 50_000 + "}"),
    "oversized": reply(*(observation(f"The pool is {'very ' * (n % 4)}small{'!' * n}", 2) for n in range(200))),
    "invented": reply(observation("Rolled back to v9.9.9.", 2)),
    "uncited": reply(observation("The pool is too small.", 40)),
}
FAULTS = {"500": Status(500), "hang": HANG, "dropped connection": DROP, "wrong key": Status(401)}


def assert_all_covered(context, events):
    covered = [seq for block in context.blocks for seq in range(block.first, block.last + 1)]
    assert covered + [entry.seq for entry in context.tail] == list(range(1, events + 1))


@pytest.mark.parametrize("name", [*BAD_REPLIES, *FAULTS])
def test_a_failing_model_leaves_the_extractive_block(model, name):
    model.outage = (BAD_REPLIES | FAULTS)[name]
    with Memory(model_timeout_seconds=0.05 if name == "hang" else 30) as memory:
        memory.append("s", *EVENTS)
        memory.flush("s")
        context, usage = memory.context("s"), memory.stats("s")
    assert_all_covered(context, 3)
    [block] = context.blocks
    assert block.author == "fallback"
    assert RULE in block.text
    assert FATAL in block.text
    assert (usage.fallbacks, usage.rejected_replies) == (1, 2 if name in BAD_REPLIES else 0)
    assert usage.model_error
    assert model.calls <= 4


@pytest.mark.parametrize("name", BAD_REPLIES)
def test_a_good_reply_after_a_bad_one_is_used(model, name):
    model.next = [BAD_REPLIES[name]]
    with Memory() as memory:
        memory.append("s", *EVENTS)
        memory.flush("s")
        [block], usage = memory.context("s").blocks, memory.stats("s")
    assert (block.author, usage.rejected_replies, usage.fallbacks, usage.model_error) == ("model", 1, 0, None)
    assert "Your last reply was not used" in prompt_of(model.requests[1])


@pytest.mark.parametrize("stall", [HANG, Status(429, headers={"retry-after": "500"})])
def test_appends_and_reads_go_on_while_a_job_is_stuck(model, stall):
    model.outage = stall
    with Memory(observe_tokens=50) as memory:
        memory.append("s", *EVENTS * 3)
        while not model.calls:
            time.sleep(0.01)
        for turn in range(4, 10):
            memory.append("s", *EVENTS)
            assert_all_covered(memory.context("s"), 3 * turn)
        usage = memory.stats("s")
    assert usage.pending_jobs > 0
    assert usage.observed_through == 0


def test_a_session_over_its_budget_is_observed_extractively(model):
    with Memory(hourly_model_tokens=100) as memory:
        for _ in range(2):
            memory.append("s", *EVENTS)
            memory.flush("s")
        assert [block.author for block in memory.context("s").blocks] == ["model", "extractive"]
        assert memory.stats("s").model_tokens > 100
    assert model.calls == 1


def test_the_task_follows_the_log_and_no_secret_reaches_the_model(model):
    secret = "Tr0ub" + "4dor!x"
    with Memory() as memory:
        memory.append(
            "s", {"role": "tool", "content": f"password={secret}"}, {"role": "user", "content": "Fix checkout."}
        )
        memory.flush("s")
        assert "Fix checkout." in memory.context("s").note
    assert secret not in prompt_of(model.requests[0])


def test_a_document_too_large_for_the_tail_is_read_whole_from_the_archive(model):
    text = "\n\n".join(
        f"The tenant of the {floor} floor shall keep the premises in repair, and shall let the owner inspect them."
        for floor in (f"{a}{b}" for a in "abcdefghijkl" for b in "mnopqrstuvwx")
    )
    with Memory(document_tokens=1_000, inline_tokens=500) as memory:
        memory.append("s", {"role": "tool", "content": text})
        assert memory.context("s").tail[0].digested
        memory.flush("s")
    assert entries_of(model.requests[0]) == [(1, "tool", text)]


def test_stats_split_the_models_tokens_and_count_its_drops(model):
    lines = [*VALID["observations"], observation("Rolled back to v9.9.9.", 2)]
    model.next = [Completion({"observations": lines}, prompt_tokens=2_000, cached_tokens=1_024)]
    with Memory() as memory:
        memory.append("s", *EVENTS)
        memory.flush("s")
        usage = memory.stats("s")
    assert (usage.model_input_tokens, usage.model_cached_tokens, usage.dropped_observations) == (2_000, 1_024, 1)
    assert usage.model_tokens == 2_000 + usage.model_output_tokens > 2_000
    printed = CliRunner().invoke(make_app(), ["stats", "s"]).output
    assert "2,000 input tokens (1,024 of them cached)" in printed
    assert "by checks: 1 observation, 0 edits" in printed


def test_the_model_reads_the_old_line_that_bears_on_the_entries_and_what_is_open(model):
    facts = ["My rent is $1,250.", RULE, *(f"Parcel {n} reached the depot in good order." for n in range(700))]
    model.script = lambda request: reply(
        *(
            observation(text, seq, actor=role, kind="instruction" if text == RULE else "statement")
            for seq, role, text in entries_of(request)
        )
    )
    with Memory() as memory:
        for said in (facts, ["My rent went up to $1,310."]):
            memory.append("s", *({"role": "user", "content": text} for text in said))
            memory.flush("s")
    background = model.requests[-1]["messages"][-1]["content"].partition("</log>")[0]
    assert "My rent is $1,250." in background
    assert RULE in background


@pytest.mark.parametrize("from_a_released_file", [False, True])
def test_a_process_without_a_model_leaves_its_jobs_alone(model, tmp_path, from_a_released_file):
    model.outage = HANG
    with Memory() as memory, pytest.raises(Timeout):
        memory.append("s", *EVENTS)
        memory.flush("s", timeout=0.01)
    if from_a_released_file:
        sqlite3.connect(tmp_path / "data/obsmem.sqlite").execute("DROP TABLE model_sessions").connection.close()
    with Memory(model=None) as reader:
        before = reader.stats("s")
        reader.append("other", *EVENTS)
        reader.flush("other")
        assert not reader.context("s").blocks
        assert (reader.stats("s"), before.pending_jobs) == (before, 1)
    model.outage = None
    with Memory() as memory:
        memory.flush("s")
        assert [block.author for block in memory.context("s").blocks] == ["model"]


def test_a_flush_without_a_model_finishes_its_own_sessions_jobs(model):
    model.outage = HANG
    with Memory() as memory, pytest.raises(Timeout):
        memory.append("s", *EVENTS)
        memory.flush("s", timeout=0.01)
    with Memory(model=None) as memory:
        memory.flush("s")
        assert [block.author for block in memory.context("s").blocks] == ["extractive"]


def test_guidance_without_a_model_gets_a_warning():
    with pytest.warns(UserWarning, match="observer_instructions has no effect"):
        Memory(observer_instructions="Keep ticket numbers.").close()
