"""A plan in numbers, for its last line and for pipelines."""

from __future__ import annotations

from collections import Counter

from release_gc.model.plan import Plan
from release_gc.report.phrases import verdict


def counts(plan: Plan) -> dict[str, int]:
    """Each item is in one of the first three. The next three are parts of `remove`."""
    verdicts, removals = Counter(map(verdict, plan.items)), plan.removals
    return {
        **{name: verdicts[name] for name in ("remove", "hold", "stuck")},
        "losesData": sum(item.loses_data for item in removals),
        "likely": sum(bool(item.doubt) for item in removals),
        "byHelm": sum(item.by_helm or plan.root_of(item).by_helm for item in removals),
        "missing": len(plan.missing),
        "deadCalls": len(plan.dead_calls),
    }
