"""The table still fits the source, and the command can tell a tested check from an untested one."""

import pytest

from tests.harness.shell import REPOSITORY
from tests.mutation.__main__ import survivors
from tests.mutation.listed import leaving_out_each, silencing_each_hold
from tests.mutation.mutation import PACKAGE, Outdated, replacing
from tests.mutation.reach import likeliest_first
from tests.mutation.table import mutations
from tests.mutation.trial import NoVerdict

TESTS = ("test_guards.py",)
GUARDS = """
def is_old(name): return name == "old"
def is_used(name): return name == "used"
GUARDS = (is_old, is_used)
def held(name): return any(guard(name) for guard in GUARDS)
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / PACKAGE).mkdir(parents=True)
    (tmp_path / PACKAGE / "__init__.py").touch()
    (tmp_path / PACKAGE / "guards.py").write_text(GUARDS)
    (tmp_path / TESTS[0]).write_text("from release_gc.guards import held\ndef test_old(): assert held('old')\n")
    return tmp_path


def test_the_tests_that_run_a_line_are_tried_and_the_rarest_path_first():
    lines = {"common": {"a.py": [1, 2]}, "same": {"a.py": [1, 2]}, "rare": {"a.py": [1, 3]}, "not": {"b.py": [1]}}
    assert likeliest_first(lines, "a.py", 1) == ["rare", "common", "same"]


@pytest.mark.parametrize("mutation", mutations(), ids=str)
def test_each_mutation_applies_to_the_source(mutation):
    assert mutation.source() != (REPOSITORY / PACKAGE / mutation.file).read_text(encoding="utf-8")
    assert all((REPOSITORY / test.partition("::")[0]).exists() for test in mutation.tests if test.startswith("tests/"))


def test_only_the_untested_guard_survives_and_the_source_is_untouched(project):
    unnoticed = survivors(project, leaving_out_each("guards.py", TESTS, project))
    assert list(map(str, unnoticed)) == ["guards.py: GUARDS without is_used"]
    assert (project / PACKAGE / "guards.py").read_text() == GUARDS


def test_each_hold_is_silenced_by_itself(project):
    (project / PACKAGE / "guards.py").write_text("def check():\n    yield Hold('old')\n    yield Hold('used')\n")

    def holds(mutation):
        module = {"Hold": str}
        exec(mutation.source(project), module)
        return list(module["check"]())

    assert list(map(holds, silencing_each_hold(".", TESTS, project))) == [["used"], ["old"]]


def test_a_test_that_fails_anyway_notices_nothing(project):
    (project / TESTS[0]).write_text("def test_broken(): assert 0\n")
    with pytest.raises(NoVerdict, match="fails with no mutation"):
        survivors(project, leaving_out_each("guards.py", TESTS, project))


def test_a_mutation_that_breaks_an_import_is_not_counted_as_noticed(project):
    with pytest.raises(NoVerdict, match="could not run"):
        survivors(project, [replacing("guards.py", "(is_old,", "(misspelt,", TESTS)])


@pytest.mark.parametrize(("file", "text", "replacement"), [
    ("guards.py", "is_new", ""), ("guards.py", "is_old", "x"), ("guards.py", "any(", "any"), ("gone.py", "any", "all")])
def test_a_mutation_that_does_not_fit_is_refused(project, file, text, replacement):
    with pytest.raises(Outdated, match=file):
        replacing(file, text, replacement, TESTS).source(project)
