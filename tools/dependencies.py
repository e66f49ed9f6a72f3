"""The locked run-time dependencies, as pure Python that is the same on every machine."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.project import BUILD, ROOT

LOCK = ROOT / "requirements" / "runtime.txt"
# Some packages have no pure wheel. Naming one platform makes every machine start from the same files.
ONE_PLATFORM = ["--only-binary=:all:", "--python-version=3.9", "--implementation=cp",
                "--platform=manylinux2014_x86_64"]
# Native code is optional in all of them, and pip's records name this machine.
UNWANTED = ["**/*.so", "bin", "*.dist-info/RECORD", "*.dist-info/INSTALLER", "*.dist-info/REQUESTED"]


def installed_folder() -> Path:
    """Install them once for each state of the lock file and of this recipe."""
    recipe = hashlib.sha256(LOCK.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    folder = BUILD / f"dependencies-{recipe[:12]}"
    if not folder.exists():
        BUILD.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            partial = Path(scratch, "dependencies")
            _install(partial)
            partial.rename(folder)
    return folder


def _install(target: Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps",
                    "--no-compile", *ONE_PLATFORM, "--target", str(target), "-r", str(LOCK)], check=True)
    for path in [path for pattern in UNWANTED for path in target.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
