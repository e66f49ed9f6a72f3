"""`make demo` checks each of its own steps, so it only has to be run."""

from tests.demo import story
from tests.harness.shell import REPOSITORY
from tests.harness.toolchain import HELM4


def test_the_demo_does_what_it_says_and_prints_the_readme_s_plan(shared_planes, tmp_path):
    with shared_planes.borrow(HELM4.kubernetes) as plane:
        plan = story.tell(plane, tmp_path)
    assert f"--dry-run\n{plan}```" in (REPOSITORY / "README.md").read_text(encoding="utf-8")
