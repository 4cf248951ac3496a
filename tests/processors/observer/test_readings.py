"""A series of readings must not tell a different story once it is shortened."""

import random

import pytest

from obsmem import Memory
from tests.processors.observer.support import block_of, called, made_up_words
from tests.samples import service_log


def observed(*outputs):
    with Memory() as memory:
        memory.append("s", *({"role": "tool", "tool": "check", "content": output} for output in outputs))
        memory.flush("s")
        return [each.text for block in memory.context("s").blocks for each in block.observations]


@pytest.mark.parametrize(
    ("lags", "told"),
    [("2s 900s 3s", "<2s, 900s, last 3s>"), ("2s 900s 1s 3s 4s 5s 6s 7s 8s 20ms", "<20ms to 900s, last 20ms>")],
)
def test_a_spike_among_durations_is_kept(lags, told):
    assert observed(*(f"replica lag: {lag}" for lag in lags.split())) == [f"replica lag: {told}"]


@pytest.mark.parametrize("count", [3, 4, 11, 12])
def test_the_last_line_is_the_latest_state(count):
    states = [("checkout: healthy", "checkout: ERROR unavailable")[number % 2] for number in range(count)]
    assert observed(*states)[-1] == states[-1]


def test_a_variable_is_never_shown_with_anothers_value():
    variables = {"DB_HOST": "db.internal", "DB_PORT": '"5432"', "DB_NAME": "orders", "POOL_SIZE": '"10"', "LOG": "info"}
    manifest = "env:\n" + "".join(f"- name: {name}\n  value: {value}\n" for name, value in variables.items())
    [shown] = observed(manifest)
    assert all(f"name: {name} | value: {value}" in shown for name, value in variables.items())


@pytest.mark.parametrize("form", ["09:00:{:02} {} {}", '{{"ts": "09:00:{:02}", "level": "{}", "msg": "{}"}}'])
def test_a_look_that_has_only_warnings_left_has_recovered(form):
    routine = [("INFO", "served the cart")] * 50 + [("WARN", "the coupon has expired")] * 5
    with Memory() as memory:
        for number, errors in enumerate([[("ERROR", "timed out waiting for the pool")], []]):
            output = "\n".join(form.format(second, *line) for second, line in enumerate(routine + errors))
            memory.append("s", *called("logs", {"app": "cart"}, output, id=f"c{number}"))
            memory.flush("s")
            assert len(memory.context("s").state) == len(errors)
        assert "the coupon has expired" in memory.context("s").text()


@pytest.mark.parametrize(
    ("sql", "changes"),
    [("SELECT pg_terminate_backend(7)", True), ("update t set a = 1", True), ("SELECT * FROM restarts", False)],
)
def test_sql_that_writes_is_a_change(sql, changes):
    [line] = block_of(called("query_db", {"query": sql}, "1 row")).observations
    assert ("change" in line.marks) == changes


def test_calls_that_are_all_slow_are_noticed():
    startup = "".join(f"INFO {part} is ready\n" for part in ("the cache", "our router", "each worker", "one queue"))
    slow = "".join(f"INFO ledger query finished in 8.{number} seconds\n" for number in range(20))
    assert "ledger query finished in 8" in " ".join(observed(startup + service_log(60) + slow))


def test_a_few_records_of_a_list_do_not_pass_for_all():
    names = made_up_words(random.Random(0), 80).split()
    listing = "Package Version\n" + "".join(f"{name:20} 1.{n}.0\n" for n, name in enumerate(names))
    text = block_of(called("shell", {"command": "pip list"}, listing)).text
    assert "[among others]" in text or "×80" in text
