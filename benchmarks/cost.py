"""The simulated cost of the mixed workload, against its targets, and of any saved transcripts.

python -m benchmarks.cost [--logs FOLDER] [TRANSCRIPT...]
"""

import argparse
import math
import sys
from pathlib import Path

from benchmarks.workload import mixed_workload
from obsmem.cli.files import EventFiles
from obsmem.evaluation.cost.simulation import COMPACTION, COMPACTION_UNCACHED, OBSMEM, STRATEGIES, Report, simulate
from obsmem.evaluation.cost.terms import Assumptions
from obsmem_schemas.events import Event
from obsmem_streams.settings import load_settings

TERMS = Assumptions(window_tokens=200_000, read_price=0.1, write_price=1.25, observer_price=0.1, cache_seconds=math.inf)
VARIANTS = {
    "128k window": {"window_tokens": 128_000},
    "Observer at full price": {"observer_price": 1},
    "baselines cut outputs to 25k": {"cut_tokens": 25_000},
    "cache always expired": {"cache_seconds": 0},
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, metavar="FOLDER")
    parser.add_argument("transcripts", nargs="*", type=Path, metavar="TRANSCRIPT")
    options = parser.parse_args()
    settings = load_settings()
    events = [Event.model_validate(each) for each in mixed_workload(options.logs)]

    heads = ["input", "calls", OBSMEM, *STRATEGIES[:-1], "from cache", "largest prompt"]
    print("| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
    _print_row("mixed workload", report := simulate(events, TERMS, settings))
    for name, changes in VARIANTS.items():
        _print_row(f"same, {name}", simulate(events, TERMS.model_copy(update=changes), settings))
    for path in options.transcripts:
        read = EventFiles([str(path)], None, settings.max_event_bytes).read()
        _print_row(path.stem, simulate((event for event, _ in read), TERMS, settings))

    own = report.bills[OBSMEM]
    targets = {
        "10x cheaper than compaction without a cache": report.bills[COMPACTION_UNCACHED].dollars >= 10 * own.dollars,
        "2.5x cheaper than compaction with one": report.bills[COMPACTION].dollars >= 2.5 * own.dollars,
        "90% of the agent's input read from cache": own.cached_share >= 0.9,
        "no prompt over 80,000 tokens": max(own.prompt_tokens) <= 80_000,
    }
    print(f"\n{report.observations} observations, {report.reflections} reflections, {report.compactions} compactions")
    for target, is_met in targets.items():
        print("met:   " if is_met else "MISSED:", target)
    return 0 if all(targets.values()) else 1


def _print_row(name: str, report: Report) -> None:
    own = report.bills[OBSMEM]
    ratios = [f"{report.bills[strategy].dollars / own.dollars:.2f}x" for strategy in STRATEGIES[:-1]]
    cells = [name, str(report.calls), f"${own.dollars:.2f}", *ratios, f"{own.cached_share:.1%}"]
    print("| " + " | ".join([*cells, f"{max(own.prompt_tokens):,}"]) + " |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
