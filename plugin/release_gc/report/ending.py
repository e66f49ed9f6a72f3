"""A run's last lines: what was changed, what was not, and the commands that finish it and undo it."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator

from release_gc.model.outcome import Outcome
from release_gc.model.wording import count, some

_WORDS = {"exists": "already there", "skipped": "not done", "deleting": "still being deleted"}
_UNFINISHED = {
    "still being deleted": ("deleting",),
    "not removed": ("stuck", "failed", "skipped"),
    "in an unknown state": ("unknown",),
}


def what_happened(outcome: Outcome) -> Iterator[str]:
    if outcome.acted:
        yield _changes(outcome) if outcome.changes else _removals(outcome)
    if outcome.acted and outcome.all_failures:
        yield from outcome.standing.values()


def what_next(outcome: Outcome, only_looks: bool) -> Iterator[str]:
    failures = outcome.all_failures
    if failures and outcome.acted:
        again = f"run the same command again{': ' if outcome.own_command else '.'}{outcome.own_command}"
        yield f"To finish, {'' if outcome.interrupted else 'mend that and '}{again}"
    elif failures and outcome.looked and not only_looks and not any("was changed" in each.why for each in failures):
        yield "Nothing was changed."
    if outcome.undo_first:
        yield f"To undo: {outcome.undo_first}"
    if outcome.backup:
        restore = f"{outcome.undo_command} --restore {shlex.quote(outcome.backup)}"
        yield f"For what that does not bring back: {restore}" if outcome.undo_first else f"To undo: {restore}"


def _changes(outcome: Outcome) -> str:
    results = (change.result for change in outcome.changes if change.result)
    tally = Counter(_WORDS.get(result, result) for result in results)
    line = f"Changes: {', '.join(f'{amount} {result}' for result, amount in tally.items()) or 'none'}."
    if outcome.all_failures:
        for label, wanted in (("Done", ("done",)), ("Not done", ("skipped", "failed", "stuck"))):
            names = [f"{each.action} {each.ref or 'with Helm'}" for each in outcome.changes if each.result in wanted]
            line += f" {label}: {some(names, 5)}." if names else ""
    return line


def _removals(outcome: Outcome) -> str:
    items, results = outcome.plan.items, outcome.results
    parts = [f"Removed {count(sum(result == 'removed' for result in results.values()), 'object')}"]
    if held := sum(not item.goes and item.obj.uid not in results for item in items):
        parts.append(f"{held} held")
    for state, wanted in _UNFINISHED.items():
        if names := [str(item.obj.ref) for item in items if results.get(item.obj.uid) in wanted]:
            parts.append(f"{len(names)} {state}: {some(names, 5)}")
    return "; ".join(parts) + "."
