"""Steps that the package tests have in common."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.harness.objects import config_map, hook
from tests.harness.releases import history
from tests.harness.shell import REPOSITORY
from tests.harness.toolchain import fetch

NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".*_cache", ".hypothesis", "__pycache__", "build", "dist")


def copy_source(target):
    """The working tree as a clone would have it, uncommitted work included."""
    shutil.copytree(REPOSITORY, target, ignore=NOT_SOURCE, copy_function=shutil.copyfile)
    for script in target.rglob("*"):
        if script.is_file() and os.access(REPOSITORY / script.relative_to(target), os.X_OK):
            script.chmod(0o700 | script.stat().st_mode)
    return target


def make_dist(checkout, *settings):
    """`make dist` with this virtual environment, in place of a new one."""
    tools = Path(sys.executable).parent
    subprocess.run(["make", "dist", f"BIN={tools}", "VENV=", *settings], cwd=checkout, check=True,
                   env={**os.environ, "MAKEFLAGS": ""})
    return checkout / "dist"


def commit_all(checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    own_settings_only = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for step in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Snapshot"]):
        subprocess.run([*git, *step], cwd=checkout, env=own_settings_only, check=True)


def package_index_settings():
    """What pip needs of the caller's environment in order to reach their package index."""
    settings = {name: value for name, value in os.environ.items()
                if name.startswith(("PIP_", "SSL_CERT_", "REQUESTS_CA_")) or name.lower().endswith("_proxy")}
    for config in (Path.home() / ".config/pip/pip.conf", Path.home() / ".pip/pip.conf"):
        if config.exists():
            settings.setdefault("PIP_CONFIG_FILE", str(config))
    return settings


def put_on_path(scene, folder):
    scene.shell.env["PATH"] = f"{folder}{os.pathsep}{scene.shell.env['PATH']}"


def use_python(scene, version):
    """Make `python3` one that has none of release-gc's dependencies, and the zipapp unpack where it would."""
    put_on_path(scene, fetch("python", version))
    del scene.shell.env["SHIV_ROOT"]


def leave_a_hook(scene):
    scene.install("shop", [config_map("setup", annotations=hook("pre-install")), config_map("settings")])
    scene.uninstall("shop", "--keep-history")
    scene.create(config_map("bystander"))


def assert_removes_a_leftover(scene, *command):
    leave_a_hook(scene)
    scene.command = list(command)
    scene.gc("shop", "-n", scene.ns, "--yes", removes=["ConfigMap/setup"],
             keeps=["ConfigMap/bystander", history("shop")])


def completions(scene, program, *words):
    """What the shell would be offered after `PROGRAM release-gc WORDS`."""
    lines = scene.shell.run(program, "__complete", "release-gc", *words).stdout.splitlines()
    assert lines[-1].startswith(":"), lines
    return [line.split("\t")[0] for line in lines[:-1]]


def assert_completes(scene, program):
    """Needs the release that `leave_a_hook` makes."""
    assert "--dry-run" in completions(scene, program, "--dry")
    assert "kept" in completions(scene, program, "--include", "k")
    assert completions(scene, program, "sh") == ["shop"]
