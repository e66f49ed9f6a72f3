import pytest

from tests.packages.support import commit_all, copy_source, make_dist


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """All the packages, built from a copy of the source that is then moved out of their reach."""
    folder = tmp_path_factory.mktemp("packages")
    built = make_dist(copy_source(folder / "checkout")).rename(folder / "dist")
    (folder / "checkout").rename(folder / "moved")
    return built


@pytest.fixture
def checkout(tmp_path):
    """A git repository of the source, with nothing built."""
    folder = copy_source(tmp_path / "release-gc")
    commit_all(folder)
    return folder
