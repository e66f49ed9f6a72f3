"""What Kubernetes or the platform makes for itself is nobody's leftover."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.plan.facts.system import is_platforms, is_system
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    if is_system(candidate.obj):
        yield Hold(hold_rules.SYSTEM, "it is Kubernetes' own")
    elif not candidate.best.rule.object_agrees and is_platforms(planning, candidate.obj):
        yield Hold(hold_rules.SYSTEM, "the platform puts one into every namespace")
