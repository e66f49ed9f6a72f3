"""An owner chain 400 deep, through every stage of a run."""

import pytest

from tests.harness.objects import KEEP, config_map

DEPTH = 400


@pytest.fixture
def chain(stage):
    stage.install("shop", [config_map("link-0", annotations=KEEP)])
    owner = stage.get("ConfigMap/link-0")
    for depth in range(1, DEPTH):
        owner = stage.add(config_map(f"link-{depth}", owner=owner), by="operator")
    stage.add(config_map("link-apart"), by="operator")
    stage.uninstall("shop")
    return stage


def test_it_is_shown_and_explained_within_the_width(chain):
    shown = [chain.run("shop", "--dry-run", "-o", output).out for output in ("table", "tree")]
    shown.append(chain.run("--why", f"configmap/link-{DEPTH - 1}").out)
    assert all("link-0" in text and max(map(len, text.splitlines())) <= 120 for text in shown)


def test_it_goes_with_its_root(chain):
    assert len(chain.run("shop", "--include", "kept", "--yes").gone) == DEPTH and chain.get("ConfigMap/link-apart")
