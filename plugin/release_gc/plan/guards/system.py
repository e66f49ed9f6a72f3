"""What Kubernetes makes for itself is nobody's leftover."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.plan.facts.system import is_system
from release_gc.plan.inquiry import Candidate, Hold, Inquiry


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    if is_system(candidate.obj):
        yield Hold("system", "it is Kubernetes' own")
