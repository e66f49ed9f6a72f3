"""The cluster fixtures. A test that uses one runs with Helm 3 and with Helm 4.

`@pytest.mark.core` adds a run on the oldest Kubernetes and Helm; `@pytest.mark.one_helm` leaves out one Helm.
Choose among the runs with `-k helm3`, `-k helm4` or `-k 'not oldest'`.
"""

import pytest

from tests.harness.control_plane import ControlPlane
from tests.harness.scene import Scene
from tests.harness.shared_planes import SharedPlanes
from tests.harness.toolchain import TOOLCHAINS


def pytest_generate_tests(metafunc):
    chooses_itself = any("toolchain" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if chooses_itself or "toolchain" not in metafunc.fixturenames:
        return
    one_helm = metafunc.definition.get_closest_marker("one_helm")
    names = [f"helm{one_helm.kwargs.get('major', 4)}"] if one_helm else ["helm3", "helm4"]
    if metafunc.definition.get_closest_marker("core"):
        names.append("oldest")
    metafunc.parametrize("toolchain", [TOOLCHAINS[name] for name in names], ids=names)


@pytest.fixture(scope="session")
def shared_planes():
    with SharedPlanes() as planes:
        yield planes


@pytest.fixture
def scene(shared_planes, toolchain, tmp_path):
    """A scene on this worker's control plane, which holds nothing from earlier tests."""
    with shared_planes.borrow(toolchain.kubernetes) as plane:
        yield Scene(plane, toolchain, tmp_path)


@pytest.fixture
def private_scene(toolchain, tmp_path):
    """A scene on a control plane of its own, for a test that breaks it or changes what Kubernetes itself made."""
    with ControlPlane(toolchain.kubernetes, one_core=True) as plane:
        yield Scene(plane, toolchain, tmp_path)


def pytest_terminal_summary(terminalreporter):
    """The table of real programs in docs/measurements.md. Under xdist only this conftest is sure to be loaded."""
    rows = sorted(value for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)
                  for name, value in report.user_properties if name == "leftovers")
    if rows:
        terminalreporter.section("what Helm alone leaves")
        for row in [("program", "way", "left", "certain", "likely"), *rows]:
            terminalreporter.line("{:24}{:14}{:>5}{:>9}{:>8}".format(*row))
