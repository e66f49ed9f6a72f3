"""An upgrade writes to objects that running controllers write to as well."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from release_gc.kube.errors import Conflict

ATTEMPTS = 5
T = TypeVar("T")


def retry_on_conflict(read_and_write: Callable[[], T]) -> T:
    """The last attempt's Conflict is raised."""
    for _ in range(ATTEMPTS - 1):
        with suppress(Conflict):
            return read_and_write()
    return read_and_write()
