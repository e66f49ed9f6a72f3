import pytest

from tests.unit.remembering.nights import Nights


@pytest.fixture
def nights():
    return Nights()
