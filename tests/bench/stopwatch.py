"""Runs a command, and prints its seconds and peak MiB as the last line of stderr.

It is a process of its own because a child's peak memory starts from its parent's.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(time.perf_counter() - started, peak, file=sys.stderr)
    sys.exit(status)
