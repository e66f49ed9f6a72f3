"""A claim that Kubernetes stamped out for a StatefulSet of the release."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import number
from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import claims_of, is_left_by_a_set, ordinal_of
from release_gc.plan.facts.profile import Workload, workloads_of
from release_gc.plan.facts.specs import selector_of
from release_gc.plan.facts.system import is_stamped
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

CLAIM = Rule("claim", from_manifest=True)
LABELLED_CLAIM = Rule("claim")
ABANDONED_CLAIM = Rule("claim")


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        findings = [
            finding
            for workload in workloads_of(planning, release)
            for claim in claims_of(planning, workload.ref, workload.body)
            if (finding := _of_a_known_set(planning, release, workload, claim))
        ]
        # Revisions differ in their replicas, and a later finding replaces an earlier one.
        yield from sorted(findings, key=lambda finding: not finding.doubt)
    for release in planning.departed:
        for claim in planning.view.labelled.get(release.id, ()):
            if is_left_by_a_set(planning, claim):
                detail = "claim of a StatefulSet with the release's label"
                yield Finding(claim, release, LABELLED_CLAIM, detail, dropped=release.lifetime.end)
    for vacancy in vacancies(planning).values():
        for claim in planning.clues.objects(kinds.CLAIM, vacancy.namespace):
            if (
                claim.uid not in planning.candidates
                and is_left_by_a_set(planning, claim)
                and vacancy.may_have_left(claim)
            ):
                detail, doubt = "unused claim of a StatefulSet that is gone", "nothing says whose StatefulSet that was"
                yield Finding(claim, vacancy.release, ABANDONED_CLAIM, detail, doubt)


def _of_a_known_set(planning: Planning, release: ScopedRelease, workload: Workload, claim: Obj) -> Finding | None:
    ordinal, selector = ordinal_of(claim.name, workload.ref, workload.body), selector_of(workload.body)
    if ordinal is None or claim.ref in release.needed or not selector.items() <= claim.labels.items():
        return None
    first = number(workload.body, "spec", "ordinals", "start")
    declared = first <= ordinal < first + number(workload.body, "spec", "replicas", default=1)
    # Beyond the declared replicas someone may have scaled it, but then Kubernetes wrote the claim.
    is_its = is_stamped(planning, claim) or (declared and selector)
    doubt = "" if is_its else "the StatefulSet's controller did not write it"
    detail = f"claim of {workload.ref.label(claim.namespace)}"
    return Finding(claim, release, CLAIM, detail, doubt, dropped=release.lifetime.end, source=workload.live)
