"""Runs tests on a temporary copy of the repository. The repository itself is never written to."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import cache_from_source
from pathlib import Path

import pytest

from tests.harness.processes import temporary_folder
from tests.harness.shell import REPOSITORY
from tests.mutation import reach
from tests.mutation.mutation import PACKAGE

NOT_COPIED = shutil.ignore_patterns(".*", "build", "dist")


class NoVerdict(Exception):
    """The tests fail with no mutation, or did not run at all."""


@contextmanager
def copy_of(root):
    with temporary_folder() as folder:
        yield shutil.copytree(root, folder.resolve() / "copy", ignore=NOT_COPIED)


def rehearse(copy, tests):
    """The lines that each test runs with no mutation. A test that fails anyway would seem to notice every one."""
    if failure := _first_failure(copy, ["-p", reach.__name__, *tests]):
        raise NoVerdict(f"this fails with no mutation: {failure}")
    return json.loads((copy / reach.RECORD).read_text(encoding="utf-8"))


def noticed_by(copy, mutation, lines_by_test):
    """The first test that fails under the mutation, or None."""
    # No test is seen to run a line at the top of a module, or in another process.
    tests = reach.likeliest_first(lines_by_test, mutation.file, mutation.line(copy)) or mutation.tests
    with _holding(copy / PACKAGE / mutation.file, mutation.source(copy)):
        return _first_failure(copy, tests)


@contextmanager
def _holding(path, source):
    def write(text):
        path.write_text(text, encoding="utf-8")
        # Python tells stale bytecode by size and whole seconds only.
        Path(cache_from_source(path)).unlink(missing_ok=True)

    original = path.read_text(encoding="utf-8")
    write(source)
    try:
        yield
    finally:
        write(original)


def _first_failure(copy, arguments):
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (copy / PACKAGE.parent, copy, REPOSITORY))),
           "RELEASE_GC_COMMAND": "source", "PYTHONDONTWRITEBYTECODE": "", "PYTEST_ADDOPTS": "",
           "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with temporary_folder() as scratch:
        done = subprocess.run([sys.executable, "-m", "pytest", "-x", "-q", "-rf", "--tb=no", "--color=no",
                               "-p", "pytest_timeout", f"--basetemp={scratch / 'tests'}", *arguments],
                              cwd=copy, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode == pytest.ExitCode.OK:
        return None
    failed = [line.removeprefix("FAILED ") for line in done.stdout.splitlines() if line.startswith("FAILED ")]
    if not failed:  # an error in importing or in a fixture says nothing about the check
        raise NoVerdict(f"pytest could not run:\n{(done.stdout + done.stderr)[-2000:]}")
    return failed[0]
