"""`python -m tests.chaos`: a seeded run of faults on real brokers. It exits non-zero if the checker finds anything."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.chaos.inside import REPAIRS
from tests.chaos.run import FULL, LEADERS, SHORT, run

parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("--seed", type=int, default=1, help="fixes the events and the faults, but not their timing")
parser.add_argument("--short", action="store_true", help="the form that the test suite runs")
parser.add_argument("--leaders", action="store_true", help="a short form on three brokers")
parser.add_argument("--without", choices=REPAIRS, help="take this repair out, to see the checker fail")
options = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the broker and the workers end too.
folder = Path(tempfile.mkdtemp(prefix="obsmem-chaos-"))
print(f"The workers' logs are in {folder}")
plan = SHORT if options.short else LEADERS if options.leaders else FULL
findings, figures = run(plan, options.seed, folder, options.without)
for name, figure in figures.items():
    print(f"{figure:>9,}  {name}")
if findings:
    print(*findings[:20], sep="\n")
    sys.exit(f"FAILED: {dict(Counter(finding.partition(':')[0] for finding in findings))}")
shutil.rmtree(folder)
print("The checker found nothing.")
