import pytest

from tests.harness.objects import namespace
from tests.unit.planning.world import BEFORE, NS, World


@pytest.fixture
def world():
    world = World()
    world.add(*map(namespace, (NS, "default", "other")), at=BEFORE)
    return world
