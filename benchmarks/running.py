"""Running a command, and measuring its time and memory."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent

# A child starts with its parent's peak of memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(f"\\n{time.perf_counter() - start}", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    printed: str

    @property
    def result(self):
        """What a driver returned."""
        return json.loads(self.printed.splitlines()[-1])


def run(*command, environment=None):
    environment = {name: str(value) for name, value in (environment or {}).items()}
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    printed, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Run(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), printed)


def drive(driver, action, *, python=sys.executable, environment=None, **arguments):
    """Call a function of drivers/run_{driver}.py."""
    script = Path(__file__).with_name("drivers") / f"run_{driver}.py"
    return run(python, script, action, json.dumps(arguments, default=str), environment=environment)
