"""A Lease whose holder was a Pod of one of the release's workloads."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import Json
from release_gc.model.objects import Obj
from release_gc.plan.facts.leases import has_lapsed, holder_of, last_renewed, pod_named_in, pods_holding
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.inquiry import Finding, Inquiry, once_per_pass
from release_gc.plan.subject import Subject

_LONGEST_SHUTDOWN = 120
_MAKE_PODS = (kinds.REPLICA_SET, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB, kinds.CRON_JOB)


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        workloads = list({workload.ref: workload for workload in workloads_of(inquiry, subject)}.values())
        for lease, body in _leases(inquiry) if workloads else ():
            for workload in workloads:
                pod = pod_named_in(holder_of(body), workload.ref)
                if pod and (finding := _judge(inquiry, subject, workload, lease, body, pod)):
                    yield finding
        if not subject.installed:
            yield from _abandoned(inquiry, subject)


@once_per_pass
def _leases(inquiry: Inquiry) -> list[tuple[Obj, Json]]:
    """Each node has a Lease of its own, and those are never a release's."""
    leases = (lease for lease in inquiry.view.seen(kinds.LEASE) if lease.namespace != "kube-node-lease")
    return [(lease, inquiry.view.body_if_readable(lease)) for lease in leases]


def _judge(inquiry: Inquiry, subject: Subject, workload: Workload, lease: Obj, body: Json, pod: str) -> Finding | None:
    pods = pods_holding(inquiry, holder_of(body))
    if any(map(inquiry.is_bystander, pods)):
        return None
    end = subject.lifetime.end
    if inquiry.view.gap(kinds.POD):
        doubt = "a Pod of that name may exist in a namespace that could not be listed"
    elif end and last_renewed(body) > end + _LONGEST_SHUTDOWN and not has_lapsed(body, inquiry.view.now) and not pods:
        doubt = "something is still renewing it"
    else:
        doubt = _twin(inquiry, workload, lease, holder_of(body))
    detail = f"held by {pod}, which is {'going' if pods else 'gone'}"
    return Finding(lease, subject, "holder", detail, doubt, source=workload.live)


def _twin(inquiry: Inquiry, workload: Workload, lease: Obj, holder: str) -> str:
    """A workload of the same name that stays gives its Pods the same names."""
    view, home = inquiry.view, workload.ref.namespace
    for obj in sorted(view.seen(kinds.DEPLOYMENT, lease.namespace) + [o for k in _MAKE_PODS for o in view.seen(k)]):
        is_nearer = obj.namespace == lease.namespace or lease.namespace != home
        if is_nearer and pod_named_in(holder, obj.ref) and inquiry.is_bystander(obj):
            return f"that Pod may have belonged to {obj.ref}"
    return next((str(gap) for gap in map(view.gap, _MAKE_PODS) if gap), "")


def _abandoned(inquiry: Inquiry, subject: Subject) -> Iterator[Finding]:
    for lease in inquiry.view.seen(kinds.LEASE, subject.id.namespace):
        body = inquiry.view.body_if_readable(lease)
        if lease.uid in inquiry.candidates or lease.owners or not body or not has_lapsed(body, inquiry.view.now):
            continue
        holder = holder_of(body)
        nearby = (obj for kind in kinds.WORKLOADS for obj in inquiry.view.seen(kind, lease.namespace))
        if not pods_holding(inquiry, holder) and not any(pod_named_in(holder, obj.ref) for obj in nearby):
            detail = "a lapsed Lease in the release's namespace, whose holder is gone"
            yield Finding(lease, subject, "lapsed", detail, "nothing else ties it to the release")
