import pytest

from tests.programs.kubelet import Kubelet


@pytest.fixture
def kubelet(scene):
    with Kubelet(scene).running() as running:
        yield running


def pytest_terminal_summary(terminalreporter):
    """The table of docs/programs.md."""
    rows = sorted(value for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)
                  for name, value in report.user_properties if name == "leftovers")
    if rows:
        terminalreporter.section("what Helm alone leaves")
        for row in [("program", "way", "left", "certain", "likely"), *rows]:
            terminalreporter.line("{:24}{:14}{:>5}{:>9}{:>8}".format(*row))
