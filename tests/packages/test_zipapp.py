import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from release_gc import __version__
from tests.harness.shell import Shell
from tests.harness.toolchain import NEWEST_PYTHON, OLDEST_PYTHON, UNSUPPORTED_PYTHON, fetch
from tests.packages.support import assert_removes_a_leftover, use_python


@pytest.fixture
def pyz(dist):
    return dist / "release-gc.pyz"


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path, [fetch("python", NEWEST_PYTHON)])
    shell.env.update(SHIV_ROOT=None, TMPDIR=tmp_path)
    return shell


@pytest.fixture
def unwritable(tmp_path):
    """A folder under a file, which stops root too."""
    (tmp_path / "file").touch()
    return tmp_path / "file" / "home"


@pytest.mark.one_helm
@pytest.mark.parametrize("python", [OLDEST_PYTHON, NEWEST_PYTHON])
def test_it_removes_a_leftover(scene, pyz, python):
    use_python(scene, python)
    assert_removes_a_leftover(scene, pyz)


def test_it_is_small_and_pure_and_holds_every_licence(pyz):
    with zipfile.ZipFile(pyz) as archive, zipfile.ZipFile(io.BytesIO(archive.read("site-packages.zip"))) as nested:
        names = archive.namelist() + nested.namelist()
    packages = {name.split("/")[1].removesuffix(".dist-info") for name in names if ".dist-info/" in name}
    licensed = {name.split("/")[1] for name in names if name.startswith("licenses/")}

    assert pyz.stat().st_size < 6_000_000
    assert not [name for name in names if name.endswith((".so", ".pyd", ".dylib", ".pyc"))]
    assert any(package.startswith("kubernetes-") for package in packages)
    assert "LICENSE" in names and licensed == {*packages, "shiv"}


def test_an_old_python_gets_one_clear_line(shell, pyz):
    result = shell.run(fetch("python", UNSUPPORTED_PYTHON) / "python3", pyz, "--version", status=1)

    assert re.fullmatch(r"release-gc: Python 3\.9 or later is needed, and .* is Python 3\.8\n", result.output)


def test_it_works_with_a_read_only_home(shell, pyz, unwritable):
    assert __version__ in shell.run(pyz, "--version", env={"HOME": unwritable}).stdout


def test_it_runs_no_code_from_a_folder_that_others_can_write(shell, pyz, unwritable):
    shell.run(pyz, "--version", env={"HOME": unwritable})
    (fallback,) = shell.folder.glob("release-gc-*")
    fallback.chmod(0o777)

    result = shell.run(pyz, "--version", env={"HOME": unwritable}, status=1)

    assert re.fullmatch(r"release-gc: .* is not private.*SHIV_ROOT.*\n", result.output)


def test_first_runs_at_the_same_time_all_work(shell, pyz):
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda _: shell.run(pyz, "--version"), range(3)))

    assert all(__version__ in result.stdout for result in results)
