import pytest

from tests.programs.kubelet import Kubelet


@pytest.fixture
def kubelet(scene):
    with Kubelet(scene).running() as running:
        yield running
