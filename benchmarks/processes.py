"""The time and the peak memory of a command."""

import subprocess
import sys

# A child inherits its parent's peak, so a small process starts the command and watches it.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_apart(*command: object) -> tuple[float, float]:
    """Seconds, and peak resident memory in GB."""
    printed = subprocess.check_output([sys.executable, "-c", _WATCH, *map(str, command)])
    seconds, peak = map(float, printed.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9
