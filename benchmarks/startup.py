"""The CPU time of the commands that only read, from start to exit, against another version's.

python -m benchmarks.startup [--against PROGRAM]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.rig import report

RUNS = 5
COMMANDS = ["stats", "context obsmem-demo", "recall obsmem-demo --entry 3", "observations obsmem-demo"]


def cpu_seconds(program, command, folder):
    """With compiled modules, as after an installation."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OBSMEM_", "PYTHONDONT"))}
    environment |= {"OBSMEM_DATA_DIR": f"{folder}/data", "PYTHONPYCACHEPREFIX": f"{folder}/compiled"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, *command.split()], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PROGRAM", help="the obsmem command of the previous release")
    programs = [Path(sys.executable).with_name("obsmem"), *filter(None, [parser.parse_args().against])]
    met = []
    with tempfile.TemporaryDirectory() as root:
        runs = [(program, f"{root}/{number}") for number, program in enumerate(programs)]
        for program, folder in runs:
            cpu_seconds(program, "demo", folder)
        for command in COMMANDS:
            rounds = [[cpu_seconds(program, command, folder) for program, folder in runs] for _ in range(RUNS)]
            own, *other = map(min, zip(*rounds, strict=True))
            if other:
                detail = f"{own:.2f} s against {other[0]:.2f} s."
                met.append(report(f"obsmem {command}", own / other[0], most=0.5, detail=detail))
            else:
                print(f"obsmem {command}: {own:.2f} s")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
