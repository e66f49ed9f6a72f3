import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from typing import ClassVar

import pytest
import yaml

from release_gc import __version__
from tests.harness.shell import REPOSITORY, Shell, tool_command
from tests.harness.toolchain import NEWEST_PYTHON, OLDEST_PYTHON, TOOLCHAINS, fetch
from tests.packages.support import (
    assert_completes,
    assert_removes_a_leftover,
    commit_all,
    package_index_settings,
    use_python,
)


class Downloads(SimpleHTTPRequestHandler):
    extensions_map: ClassVar = {".tgz": "application/gzip"}


@pytest.fixture
def archive_url(dist):
    with HTTPServer(("127.0.0.1", 0), partial(Downloads, directory=dist)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/helm-release-gc-{__version__}.tgz"
        server.shutdown()


def unsigned(scene):
    """Helm 4 wants this flag for all but a folder, and Helm 3 rejects it."""
    return ["--verify=false"] if scene.toolchain.helm_major >= 4 else []


@pytest.mark.core
def test_the_archive_installs_and_completes(scene, archive_url):
    use_python(scene, NEWEST_PYTHON)
    scene.helm("plugin", "install", archive_url, *unsigned(scene))

    assert re.search(rf"release-gc\s+{re.escape(__version__)}", scene.helm("plugin", "list").stdout)
    assert "helm release-gc" in scene.helm("release-gc", "--help").stdout
    assert_removes_a_leftover(scene, "helm", "release-gc")
    assert_completes(scene, "helm")


@pytest.mark.parametrize("tools", TOOLCHAINS.values(), ids=TOOLCHAINS)
def test_the_manuals_steps_install_the_archive_from_a_file(tools, dist, tmp_path):
    manual = (REPOSITORY / "docs" / "install.md").read_text()
    steps = re.search(rf"# Helm {tools.helm_major}\n(.+?)\n(?:\n|```)", manual, re.DOTALL)[1]
    shell = Shell(tmp_path, [fetch("python", NEWEST_PYTHON), *tools.client_folders()])
    (tmp_path / "dist").symlink_to(dist)

    shell.run("sh", "-ec", steps.replace("VERSION", __version__))

    assert __version__ in shell.run("helm", "release-gc", "--version").stdout
    shell.run("helm", "plugin", "uninstall", "release-gc")
    assert "release-gc" not in shell.run("helm", "plugin", "list").stdout


def test_a_folder_installs(scene, checkout):
    use_python(scene, OLDEST_PYTHON)
    scene.helm("plugin", "install", ".", cwd=checkout, env=package_index_settings())

    assert_removes_a_leftover(scene, "helm", "release-gc")


def test_a_git_url_installs_and_updates(scene, checkout):
    use_python(scene, NEWEST_PYTHON)
    scene.helm("plugin", "install", checkout.as_uri(), *unsigned(scene), env=package_index_settings())
    assert __version__ in scene.helm("release-gc", "--version").stdout

    for path in (checkout / "plugin.yaml", checkout / "plugin" / "release_gc" / "__init__.py"):
        path.write_text(path.read_text().replace(__version__, "99.0.0"))
    commit_all(checkout)
    scene.helm("plugin", "update", "release-gc", env=package_index_settings())

    assert "99.0.0" in scene.helm("release-gc", "--version").stdout
    assert_removes_a_leftover(scene, "helm", "release-gc")


def test_helms_list_of_flags_agrees_with_the_help(tmp_path):
    shown = Shell(tmp_path, []).run(*tool_command(), "--help", env={"HELM_PLUGIN_NAME": "release-gc"}).stdout
    documented = set(re.findall(r"(?m)(?:^ +|, )--([a-z][a-z-]*)", shown))
    listed = yaml.safe_load((REPOSITORY / "completion.yaml").read_text())["flags"]

    assert all(isinstance(flag, str) for flag in listed)
    # Helm completes its own --kube-* flags.
    assert "dry-run" in documented and {flag for flag in documented if not flag.startswith("kube-")} <= set(listed)
