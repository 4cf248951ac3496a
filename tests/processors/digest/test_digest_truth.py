import random
import re

import pytest

from obsmem_processors.digest import digest
from tests.processors.digest import checker
from tests.processors.digest.formats import AMOUNTS, FORMATS, records


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("seed", range(10))
def test_every_count_list_and_range_is_true(form, seed):
    rng = random.Random(f"{form} {seed}")
    made = records(rng, rng.randrange(60, 400), list(AMOUNTS)[seed % len(AMOUNTS)])
    for record in rng.sample(made, rng.randrange(4)):
        record[rng.choice(["zone", "tier"])] = rng.choice(["moon", "mars"])
    text = digest(FORMATS[form](made), rng.choice([None, None, 600])).text
    faults, checked = checker.faults(text, made)
    assert faults == []
    assert checked >= 3


@pytest.mark.parametrize(
    "line",
    [
        "L1 ×3 zone=north",
        "L1 ×3 zone=<north, south ×2>",
        "L1 ×3 zone=<north ×2, 2 others>",
        "L1 ×3 took=<5ms to 900ms>",
        "L1 ×3 took=<1ms to 2s>",
        "L1 ×2 zone=<north ×2, south>",
    ],
)
def test_the_checker_catches_a_false_line(line):
    made = [{"zone": zone, "took": took} for zone, took in [("north", "5ms"), ("north", "2s"), ("south", "900ms")]]
    assert checker.faults(line, made)[0]
    assert checker.faults("L1 ×3 zone=<north ×2, south> took=<5ms to 2s>", made) == ([], 2)


ODDITIES = {
    "a value": ("tier", "lead"),
    "a choice": ("zone", "moon"),
    "a high number": ("took", "91000"),
    "a zero": ("took", "0"),
    "a field": ("frozen", "forever"),
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("seed", range(2))
def test_one_odd_record_among_look_alikes_is_shown_with_its_owner(form, oddity, seed):
    rng = random.Random(f"{form} {oddity} {seed}")
    made = records(rng, rng.randrange(60, 600))
    name, value = ODDITIES[oddity]
    odd = rng.choice(made)
    odd[name] = value
    found = digest(FORMATS[form](made)).findings
    shown = [each.statement for each in found if each.count == 1 and re.search(rf"{odd['name']}\b", each.statement)]
    assert any(re.search(rf'(?i){name}(?:="?|: ){value}\b', statement) for statement in shown)


@pytest.mark.parametrize("budget", [40, 250, 900])
def test_what_is_shown_and_what_is_left_out_add_up(budget):
    rng = random.Random(budget)
    words = ["".join(rng.choices("ghjklmnpqrs", k=6)) for _ in range(600)]
    kinds = [" ".join(words[start : start + 4]) for start in range(0, len(words), 4)]
    lines = [f"{'ERROR' if n % 3 else 'INFO'} {kind} 7" for n, kind in enumerate(kinds) for _ in range(1 + n % 5)]
    *body, footer = digest("\n".join(rng.sample(lines, len(lines))), budget).text.split("\n")
    shown = [(int(found[1] or 1), found[2]) for line in body if (found := re.match(r"L\d+(?: ×(\d+))? (\w+)", line))]
    left, failures = map(int, re.match(r"\[left out: (\d+) lines, (\d+) failures", footer).groups())
    assert sum(count for count, _ in shown) + left == len(lines)
    assert sum(count for count, level in shown if level == "ERROR") + failures == "".join(lines).count("ERROR")
