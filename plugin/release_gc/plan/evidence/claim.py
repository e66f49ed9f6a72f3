"""A claim that the release's StatefulSet stamped out: name, ordinal and selector labels all agree."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import mapping, number
from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import ordinal_of
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.facts.programs import is_kubernetes
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

CLAIM = Rule("claim")


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        findings = [
            finding
            for workload in workloads_of(planning, release)
            if workload.ref.kind == kinds.STATEFUL_SET
            for claim in planning.view.seen(kinds.CLAIM, workload.ref.namespace)
            if (finding := _judge(release, workload, claim))
        ]
        # Revisions differ in their replicas, and a later finding replaces an earlier one.
        yield from sorted(findings, key=lambda finding: not finding.doubt)


def _judge(release: ScopedRelease, workload: Workload, claim: Obj) -> Finding | None:
    ordinal = ordinal_of(claim, workload.ref, workload.body)
    selector = mapping(workload.body, "spec", "selector", "matchLabels")
    if ordinal is None or claim.ref in release.needed or any(claim.labels.get(k) != v for k, v in selector.items()):
        return None
    first = number(workload.body, "spec", "ordinals", "start")
    declared = first <= ordinal < first + number(workload.body, "spec", "replicas", default=1)
    # Beyond the declared replicas someone may have scaled it, but then Kubernetes wrote the claim.
    stamped = any(is_kubernetes(manager) and manager.wrote_content for manager in claim.managers)
    doubt = "" if stamped or (declared and selector) else "the StatefulSet's controller did not write it"
    detail = f"claim of {workload.ref.label(claim.namespace)}"
    return Finding(claim, release, CLAIM, detail, doubt, dropped=release.lifetime.end, source=workload.live)
