"""Which lines of the package each test runs. As a pytest plugin it records them, so that a trial runs few tests."""

import json
import sys
import threading
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tests.mutation.mutation import PACKAGE

RECORD = Path("reach.json")
_NEARBY = 10
_lines_by_test = {}


def likeliest_first(lines_by_test, file, line):
    """The tests that run the line. One that takes a rare branch nearby is probably about it."""
    nearby = {test: [each for each in lines[file] if abs(each - line) <= _NEARBY]
              for test, lines in lines_by_test.items() if line in lines.get(file, ())}
    visits = Counter(each for lines in nearby.values() for each in lines)
    return sorted(nearby, key=lambda test: -sum(1 / visits[each] for each in nearby[test]))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    package, lines = f"{item.config.rootpath / PACKAGE}/", defaultdict(set)

    def on_call(frame, _event, _argument):
        return on_line if frame.f_code.co_filename.startswith(package) else None

    def on_line(frame, _event, _argument):
        lines[frame.f_code.co_filename].add(frame.f_lineno)
        return on_line

    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        return (yield)
    finally:
        sys.settrace(None)
        _lines_by_test[item.nodeid] = {file.removeprefix(package): list(filter(None, set(seen)))
                                       for file, seen in list(lines.items())}


def pytest_sessionfinish(session):
    (session.config.rootpath / RECORD).write_text(json.dumps(_lines_by_test), encoding="utf-8")
