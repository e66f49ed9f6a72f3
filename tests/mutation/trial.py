"""Runs tests on temporary copies of the repository. The repository itself is never written to."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.harness.processes import temporary_folder
from tests.mutation.mutation import PACKAGE

NOT_COPIED = shutil.ignore_patterns(".*", "build", "dist")


class NoVerdict(Exception):
    """The tests fail with no mutation, or did not run at all."""


@contextmanager
def copy_of(root):
    with temporary_folder() as folder:
        yield shutil.copytree(root, folder / "copy", ignore=NOT_COPIED)


def check_unchanged(root, tests):
    """A test that fails anyway would seem to notice every mutation."""
    if failure := _first_failure(root, tests):
        raise NoVerdict(f"this fails with no mutation: {failure}")


def noticed_by(root, mutation):
    """The first test that fails under the mutation, or None."""
    with copy_of(root) as copy:
        path = copy / PACKAGE / mutation.file
        path.write_text(mutation.source(root), encoding="utf-8")
        # Python tells stale bytecode by size and whole seconds only.
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        return _first_failure(copy, mutation.tests)


def _first_failure(root, tests):
    env = {**os.environ, "PYTHONPATH": str(root / PACKAGE.parent), "RELEASE_GC_COMMAND": "source",
           "PYTHONDONTWRITEBYTECODE": "", "PYTEST_ADDOPTS": ""}
    with temporary_folder() as scratch:
        done = subprocess.run([sys.executable, "-m", "pytest", "-x", "-q", "-rf", "--tb=line", "--color=no",
                               f"--basetemp={scratch / 'tests'}", *tests],
                              cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode == pytest.ExitCode.OK:
        return None
    failed = [line.removeprefix("FAILED ") for line in done.stdout.splitlines() if line.startswith("FAILED ")]
    if not failed:  # an error in importing or in a fixture says nothing about the check
        raise NoVerdict(f"pytest {' '.join(tests)} could not run:\n{(done.stdout + done.stderr)[-2000:]}")
    return failed[0]
