"""A lock whose holder was a Pod of one of the release's workloads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.locks import LONGEST_PREFIX, Lock, beginnings, could_hold, locks, pod_named_in, pods_holding
from release_gc.plan.facts.made import LONGEST_SHUTDOWN
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.facts.writers import Writer, authors, writer
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

HOLDER = Rule("holder", knows_holder=True, from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for workload in {each.ref: each for each in workloads_of(planning, release)}.values():
            for obj, lock in _by_holder(planning).get(workload.ref.name[:LONGEST_PREFIX], ()):
                if finding := _judge(planning, release, workload, obj, lock):
                    yield finding


@once_per_pass
def _by_holder(planning: Planning) -> dict[str, list[tuple[Obj, Lock]]]:
    found = defaultdict(list)
    for obj, lock in locks(planning):
        for name in beginnings(lock.holder):
            found[name].append((obj, lock))
    return found


def _judge(planning: Planning, release: ScopedRelease, workload: Workload, obj: Obj, lock: Lock) -> Finding | None:
    pod, end = pod_named_in(lock.holder, workload.ref), release.lifetime.end
    if not pod or obj.ref in release.needed or 0 < end < obj.created - _leeway(workload, obj):
        return None
    is_someones = obj.kind != kinds.LEASE and any(writer(each) is Writer.PERSON for each in authors(obj)[:1])
    # A StatefulSet's Pods have the same names wherever its chart is installed.
    if is_someones or (not lock.is_timed and obj.namespace != workload.ref.namespace):
        return None
    pods = pods_holding(planning, lock.holder)
    if any(map(planning.is_bystander, pods)):
        return None
    if any(map(planning.view.gap, kinds.WORKLOADS)):
        doubt = "a Pod of that name may exist in a namespace that could not be listed"
    elif end and lock.renewed > end + LONGEST_SHUTDOWN and lock.is_being_renewed(planning.view.now) and not pods:
        doubt = "something is still renewing it"
    else:
        doubt = _twin(planning, workload, obj, lock)
    detail = f"held by {pod}, which is {'going' if pods else 'gone'}"
    return Finding(obj, release, HOLDER, detail, doubt, source=workload.live)


def _leeway(workload: Workload, lock: Obj) -> int:
    """How long after the release's end a Pod of it may still have made the lock."""
    if workload.live:  # an operator's workload may run on for any time
        return 1 << 40
    return LONGEST_SHUTDOWN if lock.namespace == workload.ref.namespace else 1


def _twin(planning: Planning, workload: Workload, obj: Obj, lock: Lock) -> str:
    """A workload of the same name that stays gives its Pods the same names."""
    for other in could_hold(planning, lock.holder):
        is_beside = other.namespace == obj.namespace
        # Elsewhere, a Deployment's hash tells its Pods apart, so only its ReplicaSets count.
        is_as_near = obj.namespace != workload.ref.namespace and other.kind != kinds.DEPLOYMENT
        if (is_beside or is_as_near) and planning.is_bystander(other):
            return f"that Pod may have belonged to {other.ref}"
    return ""
