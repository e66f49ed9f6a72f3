"""A Lease whose holder was a Pod of one of the release's workloads."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import Json
from release_gc.model.objects import Obj
from release_gc.plan.facts.leases import has_lapsed, holder_of, last_renewed, pod_named_in, pods_holding
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

_LONGEST_SHUTDOWN = 120
_MAKE_PODS = (kinds.REPLICA_SET, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB, kinds.CRON_JOB)

HOLDER = Rule("holder", knows_holder=True)
LAPSED = Rule("lapsed")


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        workloads = list({workload.ref: workload for workload in workloads_of(planning, release)}.values())
        for lease, body in _leases(planning) if workloads else ():
            for workload in workloads:
                pod = pod_named_in(holder_of(body), workload.ref)
                if pod and (finding := _judge(planning, release, workload, lease, body, pod)):
                    yield finding
        if not release.installed:
            yield from _abandoned(planning, release)


@once_per_pass
def _leases(planning: Planning) -> list[tuple[Obj, Json]]:
    """Each node has a Lease of its own, and those are never a release's."""
    leases = (lease for lease in planning.view.seen(kinds.LEASE) if lease.namespace != "kube-node-lease")
    return [(lease, planning.view.body_if_readable(lease)) for lease in leases]


def _judge(
    planning: Planning, release: ScopedRelease, workload: Workload, lease: Obj, body: Json, pod: str
) -> Finding | None:
    pods = pods_holding(planning, holder_of(body))
    if any(map(planning.is_bystander, pods)):
        return None
    end = release.lifetime.end
    if planning.view.gap(kinds.POD):
        doubt = "a Pod of that name may exist in a namespace that could not be listed"
    elif end and last_renewed(body) > end + _LONGEST_SHUTDOWN and not has_lapsed(body, planning.view.now) and not pods:
        doubt = "something is still renewing it"
    else:
        doubt = _twin(planning, workload, lease, holder_of(body))
    detail = f"held by {pod}, which is {'going' if pods else 'gone'}"
    return Finding(lease, release, HOLDER, detail, doubt, source=workload.live)


def _twin(planning: Planning, workload: Workload, lease: Obj, holder: str) -> str:
    """A workload of the same name that stays gives its Pods the same names."""
    view, home = planning.view, workload.ref.namespace
    for obj in sorted(view.seen(kinds.DEPLOYMENT, lease.namespace) + [o for k in _MAKE_PODS for o in view.seen(k)]):
        is_nearer = obj.namespace == lease.namespace or lease.namespace != home
        if is_nearer and pod_named_in(holder, obj.ref) and planning.is_bystander(obj):
            return f"that Pod may have belonged to {obj.ref}"
    return next((str(gap) for gap in map(view.gap, _MAKE_PODS) if gap), "")


def _abandoned(planning: Planning, release: ScopedRelease) -> Iterator[Finding]:
    for lease in planning.view.seen(kinds.LEASE, release.id.namespace):
        body = planning.view.body_if_readable(lease)
        if lease.uid in planning.candidates or lease.owners or not body or not has_lapsed(body, planning.view.now):
            continue
        holder = holder_of(body)
        nearby = (obj for kind in kinds.WORKLOADS for obj in planning.view.seen(kind, lease.namespace))
        if not pods_holding(planning, holder) and not any(pod_named_in(holder, obj.ref) for obj in nearby):
            detail = "a lapsed Lease in the release's namespace, whose holder is gone"
            yield Finding(lease, release, LAPSED, detail, "nothing else ties it to the release")
