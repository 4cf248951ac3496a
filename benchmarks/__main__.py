"""Runs every benchmark on generated input. Each can also be run alone, and many take real files."""

import subprocess
import sys

NAMES = """
digest redaction observer rendering proxy model_input cost job_runner
latency throughput fleet feed search server startup
"""

missed = []
for name in NAMES.split():
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        missed.append(name)
sys.exit(f"\nTargets were missed in: {', '.join(missed)}" if missed else 0)
