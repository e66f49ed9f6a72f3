"""A claim that the release's StatefulSet stamped out: name, ordinal and selector labels all agree."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import mapping, number
from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import ordinal_of
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.facts.programs import is_kubernetes
from release_gc.plan.inquiry import Finding, Inquiry
from release_gc.plan.subject import Subject


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        findings = [
            finding
            for workload in workloads_of(inquiry, subject)
            if workload.ref.kind == kinds.STATEFUL_SET
            for claim in inquiry.view.seen(kinds.CLAIM, workload.ref.namespace)
            if (finding := _judge(subject, workload, claim))
        ]
        # Revisions differ in their replicas, and a later finding replaces an earlier one.
        yield from sorted(findings, key=lambda finding: not finding.doubt)


def _judge(subject: Subject, workload: Workload, claim: Obj) -> Finding | None:
    ordinal = ordinal_of(claim, workload.ref, workload.body)
    selector = mapping(workload.body, "spec", "selector", "matchLabels")
    if ordinal is None or claim.ref in subject.needed or any(claim.labels.get(k) != v for k, v in selector.items()):
        return None
    first = number(workload.body, "spec", "ordinals", "start")
    declared = first <= ordinal < first + number(workload.body, "spec", "replicas", default=1)
    # Beyond the declared replicas someone may have scaled it, but then Kubernetes wrote the claim.
    stamped = any(is_kubernetes(manager) and manager.wrote_content for manager in claim.managers)
    doubt = "" if stamped or (declared and selector) else "the StatefulSet's controller did not write it"
    detail = f"claim of {workload.ref.label(claim.namespace)}"
    return Finding(claim, subject, "claim", detail, doubt, dropped=subject.lifetime.end, source=workload.live)
