"""`make demo` checks each of its own steps, so it only has to be run."""

from tests.demo import story
from tests.harness.toolchain import HELM4


def test_the_demo_does_what_it_says(shared_planes, tmp_path):
    with shared_planes.borrow(HELM4.kubernetes) as plane:
        plan = story.tell(plane, tmp_path)
    assert all(leftover in plan.partition("\nHOLD")[0] for leftover in story.LEFTOVERS)
