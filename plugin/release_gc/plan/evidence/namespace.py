"""The release's own namespace."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.plan.facts.programs import created_by_helm
from release_gc.plan.facts.system import is_system
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

_HELM_PRELUDE = 60

OWN_NAMESPACE = Rule("namespace", is_hint=True)


def find(planning: Planning) -> Iterator[Finding]:
    asked = "namespace" in planning.request.include
    for release in (each for each in planning.releases if not each.installed):
        obj = planning.view.find(Ref(NAMESPACE, "", release.id.namespace))
        if obj is None or is_system(obj):
            continue
        if created_by_helm(obj):
            earliest = release.lifetime.prelude - _HELM_PRELUDE
            yield Finding(obj, release, OWN_NAMESPACE, "the release's namespace, made by Helm", earliest=earliest)
        elif asked:
            # One that a script made in the second before it called Helm was made for the release.
            yield Finding(obj, release, OWN_NAMESPACE, "the release's namespace", earliest=release.lifetime.prelude - 1)
