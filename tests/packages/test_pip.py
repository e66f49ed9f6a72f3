import pytest

from tests.harness.toolchain import NEWEST_PYTHON, OLDEST_PYTHON, fetch
from tests.packages.support import assert_completes, assert_removes_a_leftover, package_index_settings, put_on_path

pytestmark = pytest.mark.one_helm


def pip_install(scene, python, requirement):
    environment = scene.folder / "venv"
    scene.shell.run(fetch("python", python) / "python3", "-m", "venv", environment)
    scene.shell.run(environment / "bin" / "pip", "install", requirement, env=package_index_settings(), timeout=240)
    put_on_path(scene, environment / "bin")


def test_the_wheel_installs_and_completes(scene, dist):
    (wheel,) = dist.glob("*.whl")
    pip_install(scene, OLDEST_PYTHON, wheel)

    assert_removes_a_leftover(scene, "kubectl", "release-gc")
    assert_completes(scene, "kubectl")


def test_a_git_url_installs(scene, checkout):
    pip_install(scene, NEWEST_PYTHON, f"git+{checkout.as_uri()}")

    assert_removes_a_leftover(scene, "kubectl", "release-gc")
