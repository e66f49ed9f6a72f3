"""The Python that the programs run on. They need a newer one than the tool's oldest, and other libraries."""

import hashlib
import subprocess
import sys

from tests.harness.shell import REPOSITORY
from tests.harness.toolchain import NEWEST_PYTHON, cached, fetch

LOCK = REPOSITORY / "requirements" / "programs.txt"


def python():
    """Its path. The libraries are installed once for each state of the lock file."""
    base = fetch("python", NEWEST_PYTHON) / "python3"

    def install(prefix):
        subprocess.run([base, "-m", "venv", "--without-pip", prefix], check=True)
        subprocess.run([sys.executable, "-m", "pip", "--python", prefix, "install", "--quiet", "--no-deps",
                        "--disable-pip-version-check", "--no-compile", "-r", LOCK], check=True)

    state = hashlib.sha256(LOCK.read_bytes()).hexdigest()[:12]
    return cached(f"programs-{NEWEST_PYTHON}-{state}", install) / "bin" / "python"
