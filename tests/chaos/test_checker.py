"""The checker on a small sound history, and on doctored ones."""

import json
import subprocess
import sys

import pytest

from tests.chaos import checker
from tests.chaos.checker import Reading, Record
from tests.cluster import ROOT

A, B, C = ({"session": "s", "role": "user", "content": f"text {name}", "source": name} for name in "abc")
EXPECTED = checker.expect([A | {"id": "1"}, B, A | {"id": "1"}, C])


def entry(seq, source):
    return f"entries/{seq}", {"entries": [{"seq": seq, "source": source}]}


def block(first, last, text="seen", source=None):
    observations = [{"sources": [source or first]}]
    return {"id": f"{first}-{last}", "first": first, "last": last, "text": text, "observations": observations}


def memory(version, *blocks, generation=0):
    counts = {"version": version, "generation": generation, "observed_through": blocks[-1]["last"]}
    return f"memory/{version}", counts | {"blocks": blocks, "held": []}


def usage(version, last_seq, pending_jobs=0):
    return f"usage/{version}", {
        "version": version,
        "last_seq": last_seq,
        "events": last_seq,
        "pending_jobs": pending_jobs,
    }


def gone(*keys):
    return [(key, None) for key in keys]


def records(rows):
    return [
        Record(0, at, f"s/{key}".encode(), value and json.dumps(value).encode()) for at, (key, value) in enumerate(rows)
    ]


def kinds(findings):
    return {finding.partition(":")[0] for finding in findings}


def judge(rows):
    history = records(rows)
    return kinds(
        [
            *checker.check_entries(EXPECTED, history),
            *checker.check_history(history),
            *checker.check_logs(EXPECTED, history),
            *checker.check_settled(EXPECTED, history),
            *checker.check_strays(history, []),
        ]
    )


ENTRIES = [entry(1, "a"), entry(2, "b"), entry(3, "c")]
OBSERVED = [usage(2, 3), memory(1, block(1, 1)), usage(3, 3), *gone("entries/1", "usage/2")]
SOUND = ENTRIES + OBSERVED


def then(*blocks, generation=0):
    return [*SOUND, memory(2, *blocks, generation=generation), *gone("memory/1", "entries/2")]


@pytest.mark.parametrize(
    "rows", [SOUND, SOUND + SOUND, then(block(1, 1), block(2, 2)), then(block(1, 2), generation=1)]
)
def test_sound_histories_pass_replays_and_all(rows):
    assert judge(rows) == set()


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("lost", [entry(1, "a"), entry(2, "c"), usage(1, 2)]),
        ("lost", [*SOUND, *gone("entries/3")]),
        ("lost", [*ENTRIES[:2], usage(1, 3), ENTRIES[2], *OBSERVED, *gone("usage/1")]),
        ("doubled", [*SOUND, entry(4, "c")]),
        ("out of order", [entry(1, "a"), entry(2, "c"), entry(3, "b"), *OBSERVED]),
        ("rewritten", [*SOUND, memory(1, block(1, 1, "other"))]),
        ("two blocks", then(block(1, 1, "other"), block(2, 2), generation=1)),
        ("unstable", then(block(1, 2))),
        ("uncovered", then(block(2, 2), generation=1)),
        ("uncovered", then(block(1, 1), block(1, 2))),
        ("untraceable", then(block(1, 1), block(2, 2, source=3))),
        ("backwards", [*SOUND, usage(4, 2)]),
        ("miscounted", [*SOUND, usage(4, 4)]),
        ("stalled", [*SOUND, usage(4, 3, pending_jobs=1)]),
        ("stray", [*SOUND, entry(1, "a")]),
        ("stray", [*SOUND, usage(2, 3)]),
    ],
)
def test_a_doctored_history_fails(kind, rows):
    assert kind in judge(rows)


def test_the_table_must_hold_just_what_its_head_names():
    nothing = dict.fromkeys(("log_version", "first_block", "block_count", "first_seen_page", "seen_pages"), 0)
    head = "head/3", nothing | {"usage": usage(3, 3)[1], "sent_through": 2, "waiting": []}
    part = {"v": 1}
    assert kinds(checker.check_strays([], records([("entry/3", part), head]))) == set()
    assert kinds(checker.check_strays([], records([("entry/3", part), head, ("entry/2", part)]))) == {"stray"}
    assert kinds(checker.check_strays([], records([head]))) == {"lost"}


def test_a_reader_may_neither_go_back_nor_skip():
    early, late = Reading("s", 0, 0, 1, ((1, "a"),)), checker.readings(records(SOUND))["s"]
    assert late == Reading("s", 1, 1, 3, ((2, "b"), (3, "c")))
    assert kinds(checker.check_readings(EXPECTED, [early, late, late])) == set()
    assert kinds(checker.check_readings(EXPECTED, [late, early])) == {"backwards"}
    assert kinds(checker.check_readings(EXPECTED, [late._replace(tail=((3, "c"),))])) == {"misread"}
    assert kinds(checker.check_readings(EXPECTED, [early._replace(tail=((1, "b"),))])) == {"misread"}


def test_dead_letters_are_the_bad_records_and_no_others():
    letters = [json.dumps({"position": "events:0:1", "reason": "broken"})] * 2
    assert kinds(checker.check_dead_letters({"events:0:1"}, letters)) == set()
    assert kinds(checker.check_dead_letters({"events:0:2"}, letters)) == {"lost", "refused"}


def test_what_was_forgotten_must_be_gone_and_the_rest_recalled():
    expected = checker.expect([A, {"session": "s", "action": "forget"}, B])
    for originals, found in [({2: "text b"}, set()), ({1: "text a", 2: "text"}, {"not erased", "untraceable"})]:
        assert kinds(checker.check_recall(expected, lambda _, seq, held=originals: held.get(seq))) == found
    assert list(checker.check_erased("text a", [("one", b"text b"), ("two", b"a text a")])) == ["not erased: two"]


def test_the_checker_loads_nothing_of_the_product():
    code = "import sys, tests.chaos.checker; sys.exit(any(name.startswith('obsmem') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
