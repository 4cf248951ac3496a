import pytest

from obsmem_processors.session.cuts import JOB_TOKENS
from obsmem_processors.session.seen import SEEN_IDS
from obsmem_processors.session.step import next_tick
from obsmem_schemas.jobs import ModelUse, ReflectorJob, SweepJob
from obsmem_schemas.limits import JOB_BYTES
from tests.processors.session.driver import Driver


def chat(driver, turns, **fields):
    for _ in range(turns):
        driver.say("user", **fields)
        driver.say("assistant", **fields)


def reflecting():
    driver = Driver()
    for _ in range(2):
        chat(driver, 1)
        driver.command("flush")
        driver.finish(driver.out[0], tokens=50)
    assert isinstance(driver.out[0], ReflectorJob)
    return driver


def test_an_observation_starts_at_the_threshold_and_leaves_the_newest_turn():
    driver = Driver()
    chat(driver, 4)
    driver.say("user")
    assert driver.jobs == []
    driver.say("assistant")
    assert [job.id for job in driver.jobs] == ["1-8"]


def test_the_request_of_a_long_tool_loop_stays_raw_until_a_flush():
    driver = Driver()
    driver.say("user")
    for call in range(30):
        driver.say("assistant", calls=[f"c{call}"])
        driver.say("tool", call_id=f"c{call}", tokens=25)
        driver.drain()
        assert [entry.role for entry in (driver.tail()[0], *driver.tail()[-2:])] == ["user", "assistant", "tool"]
    assert driver.log.observed_through > 50
    driver.command("flush")
    driver.drain()
    assert driver.tail() == []


def test_one_huge_message_is_observed_when_the_next_request_comes():
    driver = Driver()
    driver.say("user", tokens=5_000)
    driver.say("assistant")
    assert driver.jobs == []
    driver.say("user")
    assert [job.id for job in driver.jobs] == ["1-2"]


def test_a_call_that_is_never_answered_blocks_nothing_and_is_given_up():
    driver = Driver()
    driver.say("assistant", calls=["lost"])
    chat(driver, 15)
    driver.drain()
    assert driver.log.observed_through > 20
    assert 1 not in driver.log.held


def test_the_system_message_is_pinned_and_outside_the_thresholds():
    driver = Driver()
    driver.say("system", tokens=5_000, content="Be brief.")
    driver.say("system", tokens=5_000, content="Be brief.")
    assert (driver.jobs, driver.log.version, driver.session.usage.tail_tokens) == ([], 1, 0)
    driver.say("system", content="Be thorough.")
    assert driver.log.system.content == "Be thorough."


@pytest.mark.parametrize("entry", [{"tokens": 50_000}, {"tokens": 0, "size": JOB_BYTES // 3}])
def test_jobs_are_bounded_however_large_one_turn_is(entry):
    driver = Driver()
    driver.say("assistant", calls=[f"c{each}" for each in range(20)])
    for each in range(20):
        driver.say("tool", call_id=f"c{each}", **entry)
    driver.command("flush")
    assert len(driver.jobs) > 5
    assert max(sum(each.tokens for each in job.entries) for job in driver.jobs) <= JOB_TOKENS
    assert max(sum(each.size for each in job.entries) for job in driver.jobs) <= JOB_BYTES


def test_ids_are_remembered_for_ten_thousand_events_and_not_for_ever():
    driver = Driver(observe_tokens=1_000)
    for number in range(SEEN_IDS):
        driver.say("tool", id=str(number))
    driver.say("tool", id="0")
    assert (driver.session.usage.events, driver.session.usage.repeats) == (SEEN_IDS, 1)
    for number in range(100):
        driver.say("tool", id=f"later {number}")
    driver.say("tool", id="0")
    assert driver.session.usage.repeats == 1


def test_a_quiet_tail_is_observed_once():
    driver = Driver()
    chat(driver, 1)
    driver.wait(1_799)
    assert driver.jobs == []
    driver.wait(1)
    assert [job.id for job in driver.jobs] == ["1-2"]
    assert next_tick(driver.session.head) is None


def test_blocks_appended_during_a_reflection_follow_it():
    driver = reflecting()
    chat(driver, 1)
    driver.command("flush")
    driver.finish(driver.out[1])
    driver.finish(driver.out[0])
    assert (driver.log.generation, [(block.first, block.last) for block in driver.log.blocks]) == (1, [(1, 4), (5, 6)])


def test_a_reflection_that_fails_to_shrink_the_log_is_not_repeated():
    driver = reflecting()
    driver.finish(driver.out[0], tokens=500)
    assert driver.out == []


def test_a_late_result_does_not_undo_forget_and_sweeps_again():
    driver = reflecting()
    chat(driver, 1)
    driver.command("flush")
    late = list(driver.out)
    driver.command("forget")
    for job in late:
        driver.finish(job)
    assert (driver.log.blocks, driver.tail(), driver.session.usage.events) == ((), [], 0)
    assert [type(job) for job in driver.out] == [SweepJob] * 3
    driver.say("user")
    assert driver.entries[-1].seq == 7


def test_a_session_expires_only_if_asked_to():
    kept, expiring = Driver(), Driver(expire_seconds=86_400)
    for driver in (kept, expiring):
        chat(driver, 1)
        driver.wait(86_400)
    assert (kept.session.usage.events, expiring.session.usage.events) == (2, 0)


def test_the_model_budget_and_the_counts_cover_the_last_hour():
    driver = Driver(hourly_model_tokens=1_000)
    for seconds in (0, 60, 3_600):
        driver.wait(seconds)
        chat(driver, 1)
        driver.command("flush")
        driver.finish(driver.out[0], model=ModelUse(input_tokens=900, output_tokens=100))
    assert [job.use_model for job in driver.jobs] == [True, False, True]
    (minute,) = driver.session.usage.minutes
    assert (minute.raw_tokens, minute.model_tokens, driver.session.usage.model_tokens) == (20, 1_000, 3_000)
