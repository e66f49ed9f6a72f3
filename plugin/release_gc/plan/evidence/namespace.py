"""The release's own namespace, or one that Helm created for a release which has left no other trace."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.plan.facts.system import is_system
from release_gc.plan.facts.traces import traces
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.facts.writers import created_by_helm
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

_HELM_PRELUDE = 60

OWN_NAMESPACE = Rule("namespace", is_hint=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.departed:
        obj = planning.clues.find(Ref(NAMESPACE, "", release.id.namespace))
        if obj is None or is_system(obj):
            continue
        oldest_trace = min((each.created for each in traces(planning).get(release.id, ())), default=0)
        if created_by_helm(obj, release.is_helm_client):
            earliest = release.lifetime.prelude - _HELM_PRELUDE
            yield Finding(obj, release, OWN_NAMESPACE, "the release's namespace, made by Helm", earliest=earliest)
        elif "namespace" in planning.request.include and (began := release.lifetime.prelude or oldest_trace):
            # One that a script made in the second before it called Helm was made for the release.
            yield Finding(obj, release, OWN_NAMESPACE, "the release's namespace", earliest=began - 1)
    for vacancy in vacancies(planning).values():
        obj = planning.clues.find(Ref(NAMESPACE, "", vacancy.namespace))
        if obj and obj.uid not in planning.candidates and created_by_helm(obj):
            yield Finding(obj, None, OWN_NAMESPACE, "Helm created it, and no release is left in it")
