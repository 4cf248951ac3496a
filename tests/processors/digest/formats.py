"""Made-up records, and the same records as each kind of tool would print them."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
NAMES = [first + last for first in ("al", "bo", "cy", "di", "ed", "flo") for last in ("ria", "ton", "sy", "lux", "wyn")]
AMOUNTS = {
    "whole": lambda rng: str(rng.randrange(100, 900)),
    "float": lambda rng: repr(rng.uniform(20, 90)),
    "units": lambda rng: rng.choice([f"{rng.randrange(300, 999)}ms", f"{rng.randrange(10, 19) / 10}s"]),
    "ages": lambda rng: f"{rng.randrange(2, 30)}{rng.choice('mhd')}",
    "german": lambda rng: f"{rng.randrange(10, 99)}.{rng.randrange(100, 999)},{rng.randrange(10, 99)}",
}


def records(rng, count, amount="whole"):
    zones = rng.sample(["north", "south", "east", "west"], rng.randint(2, 4))
    return [
        {
            "name": f"{rng.choice(NAMES)}-{number}",
            "zone": rng.choices(zones, range(1, len(zones) + 1))[0],
            "tier": "gold",
            "peer": f"10.0.0.{rng.choice([9, 9, 9, 1, 2, 3, 4, 5, 6])}",
            "took": AMOUNTS[amount](rng),
        }
        for number in range(count)
    ]


def _time(number):
    return f"{START + timedelta(seconds=number):%Y-%m-%dT%H:%M:%SZ}"


def _each(line):
    return lambda rows: "\n".join(line(number, row) for number, row in enumerate(rows))


def _pairs(row, joint, between, skip=()):
    return between.join(f"{name}{joint}{value}" for name, value in row.items() if name not in skip)


def _table(line):
    def render(rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return "\n".join(line(cells) for cells in [names, *([row.get(name, "") for name in names] for row in rows)])

    return render


def _aligned(cells):
    return "".join(f"{cell.upper() if cells[0] == 'name' else cell:22}" for cell in cells).rstrip()


def _elements(row):
    return "".join(f"<{name}>{value}</{name}>" for name, value in row.items())


def _diff(rows):
    files = (
        f"--- a/{row['name']}\n+++ b/{row['name']}\n@@ -1 +1,2 @@\n kept\n+set {_pairs(row, '=', ' ', ['name'])}"
        for row in rows
    )
    return "\n".join(files)


def _plan(number, row):
    return (
        f"  # {row['name']} will be updated in-place\n  ~ resource {{\n        kept = 1\n"
        f"      ~ set {_pairs(row, '=', ' ', ['name'])}\n    }}\n"
    )


def _sample(number, row):
    labels = ",".join(f'{name}="{value}"' for name, value in row.items())
    return f"job_runs_total{{{labels}}} 1"


_log = _each(lambda number, row: f"{_time(number)} INFO job done {_pairs(row, '=', ' ')}")

FORMATS = {
    "log": _log,
    "build": lambda rows: _each(lambda _, row: f"error: job broke {_pairs(row, '=', ' ')}")(rows) + "\nBUILD FAILED",
    "JSON": lambda rows: json.dumps({"items": rows}, indent=1),
    "minified JSON": json.dumps,
    "JSON Lines": _each(lambda number, row: json.dumps({"time": _time(number), "msg": "job done"} | row)),
    "log in JSON": lambda rows: json.dumps({"stdout": _log(rows)}),
    "YAML": lambda rows: "items:\n" + _each(lambda _, row: "- " + _pairs(row, ": ", "\n  "))(rows),
    "XML": lambda rows: "<jobs>\n" + _each(lambda _, row: f" <job>{_elements(row)}</job>")(rows) + "\n</jobs>",
    "stanzas": _each(lambda _, row: _pairs(row, ":   ", "\n") + "\n"),
    "TSV": _table("\t".join),
    "bars": _table(" | ".join),
    "aligned": _table(_aligned),
    "tree": lambda rows: "root\n" + _each(lambda _, row: f"├── job {_pairs(row, '=', ' ')}")(rows),
    "diff": _diff,
    "plan": _each(_plan),
    "metrics": _each(_sample),
}
