"""What is turned off, and which tests have to notice."""

from tests.mutation.checks import evidence, execute, facts, upgrade, verdicts
from tests.mutation.listed import leaving_out_each, silencing_each_hold
from tests.mutation.mutation import replacing

# Each check has to have an example of its own, so the generated clusters and faults do not count.
PLANNING = ("tests/unit/planning", "--ignore=tests/unit/planning/test_properties.py")
EXECUTING = ("tests/unit/executing", "--ignore=tests/unit/executing/test_fault_sweep.py")
LISTS = ("plan/guards/__init__.py", "plan/doubts.py", "plan/guards/in_use.py")
TABLES = (
    ("plan/", verdicts.CHECKS, PLANNING),
    ("plan/evidence/", evidence.CHECKS, PLANNING),
    ("plan/facts/", facts.CHECKS, PLANNING),
    ("", execute.CHECKS, EXECUTING),
    ("", upgrade.CHECKS, EXECUTING),
)


def mutations():
    """A row that has a third entry names its own tests."""
    return [
        *(each for file in LISTS for each in leaving_out_each(file, PLANNING)),
        *silencing_each_hold("plan", PLANNING),
        *(replacing(folder + file, text, replacement, tuple(own_tests) or tests)
          for folder, checks, tests in TABLES for file, rows in checks.items()
          for text, replacement, *own_tests in rows),
    ]
