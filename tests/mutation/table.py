"""What is turned off. Guards and doubts come from their lists in the source."""

from tests.mutation.mutation import leaving_out_each

PLANNING = ("tests/unit/planning",)


def mutations():
    return [*leaving_out_each("plan/guards/__init__.py", PLANNING), *leaving_out_each("plan/doubts.py", PLANNING)]
