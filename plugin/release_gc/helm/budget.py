"""What one release's records may cost a run. Anyone who can write a Secret can write a record.

A release may cost in proportion to the bytes that it stores, at rates well above a real chart's. Beyond that it draws
on a reserve that its namespace shares, so that a thousand small bombs cost no more than one.
"""

from __future__ import annotations

from release_gc.text.limits import Allowance

INFLATED_A_BYTE = 100
INFLATED_RESERVE = 128 << 20
STEPS_A_RECORD = 20_000
STEPS_A_BYTE = 3
STEPS_RESERVE = 2_000_000
KEPT_A_BYTE = 40  # one emoji makes Python hold a whole text at four bytes a character
KEPT_RESERVE = 128 << 20


class Budget:
    """Without limits, unless it came from `of_release`."""

    def __init__(self) -> None:
        self.inflating, self.steps, self.keeping = Allowance(), Allowance(), Allowance()
        self._reserves: dict[str, list[Allowance]] = {}

    def of_release(self, namespace: str) -> Budget:
        fresh = [Allowance(amount) for amount in (INFLATED_RESERVE, STEPS_RESERVE, KEPT_RESERVE)]
        reserves, budget = self._reserves.setdefault(namespace, fresh), Budget()
        budget.inflating, budget.steps, budget.keeping = (Allowance(0, reserve) for reserve in reserves)
        return budget

    def grant_for(self, stored_bytes: int) -> None:
        self.inflating.grant(INFLATED_A_BYTE * stored_bytes)
        self.steps.grant(STEPS_A_RECORD + STEPS_A_BYTE * stored_bytes)
        self.keeping.grant(KEPT_A_BYTE * stored_bytes)
