"""Runs commands as a new user would: none of the caller's kubeconfig, Helm settings, proxies or state."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
ZIPAPP = REPOSITORY / "dist" / "release-gc.pyz"


def tool_command():
    """The zipapp, or $RELEASE_GC_COMMAND; the word `source` stands for `python -m release_gc` in this checkout."""
    chosen = os.environ.get("RELEASE_GC_COMMAND")
    if chosen == "source":
        bytecode = f"pycache_prefix={REPOSITORY / 'build' / 'bytecode'}"
        return ["env", f"PYTHONPATH={REPOSITORY / 'plugin'}", sys.executable, "-X", bytecode, "-m", "release_gc"]
    return shlex.split(chosen) if chosen else [sys.executable, str(ZIPAPP)]


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    def item(self, kind, name):
        """The one entry for an object in the tool's `-o json`."""
        found = [item for item in self.json["items"] if (item["kind"], item["name"]) == (kind, name)]
        assert len(found) == 1, f"{len(found)} items are {kind}/{name}:\n{self.stdout}"
        return found[0]


class Shell:
    """`env` may be edited. `folder` is the working folder, and holds `home`."""

    def __init__(self, folder, path):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.env = {
            "PATH": os.pathsep.join([*map(str, path), os.defpath]),
            "HOME": str(self.home),
            "KUBECONFIG": str(self.home / "kubeconfig"),
            "XDG_STATE_HOME": str(self.home / "state"),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            # Helm and kubectl live for a moment, and need not collect garbage in it.
            "GOGC": "400",
            # One for all tests, so that each build is unpacked once.
            "SHIV_ROOT": str(REPOSITORY / "build" / "unpacked"),
        }

    def environment(self, changes=None):
        """`env` with `changes`, where None unsets a variable."""
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def run(self, *argv, env=None, stdin="", status=0, timeout=120, cwd=None):
        """Run a command with no terminal, and assert its exit status unless `status` is None."""
        done = subprocess.run(list(map(str, argv)), env=self.environment(env), cwd=cwd or self.folder,
                              input=stdin if isinstance(stdin, bytes) else stdin.encode(), capture_output=True,
                              timeout=timeout, start_new_session=True)
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert status in (None, result.status), (
            f"exit status {result.status}, not {status}, from {shlex.join(map(str, argv))}:\n{result.output}")
        return result
