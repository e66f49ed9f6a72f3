"""How much a text may make us do. Work is counted in steps of about a microsecond, so that no outcome needs a clock."""

from __future__ import annotations

from typing import Any

DEEPEST = 128
MOST_ALIASED_VALUES = 100_000
MOST_SLOW_CHARACTERS = 3 << 20  # the full reader takes seconds for each megabyte


class TextError(Exception):
    """Text that cannot be read. The message never quotes it, since it may hold a Secret."""

    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem, self.line = problem, line


class Allowance:
    """An amount to spend, and a reserve behind it that others may share. The user's own files have no limit."""

    def __init__(self, amount: float = float("inf"), reserve: Allowance | None = None) -> None:
        self._amount, self._reserve = amount, reserve

    def grant(self, amount: int) -> None:
        self._amount += amount

    def spend(self, amount: float) -> None:
        """What cannot be paid is not taken, so that one refusal leaves the reserve to others."""
        if amount <= self._amount:
            self._amount -= amount
        elif self._reserve:
            self._reserve.spend(amount - self._amount)
            self._amount = 0
        else:
            raise TextError("it takes far more work to read than a release of its size")

    def spend_on_walking(self, values: list[Any]) -> None:
        """The rules will visit every value, with the keys that lead to it, and search every string."""
        if self._amount == float("inf"):
            return
        pending: list[tuple[Any, int, int]] = [(values, 0, 0)]
        while pending:
            collection, depth, path = pending.pop()
            if depth > DEEPEST:
                raise TextError("nested too deeply")
            characters = 0
            for key, inner in collection.items() if isinstance(collection, dict) else (("", v) for v in collection):
                characters += len(key) + (len(inner) if isinstance(inner, str) else 0)
                if inner and isinstance(inner, (dict, list)):
                    pending.append((inner, depth + 1, path + len(key)))
            self.spend(len(collection) * (2 + path // 512) + characters // 32)
