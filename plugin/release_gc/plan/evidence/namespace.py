"""The release's own namespace."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.plan.facts.programs import created_by_helm
from release_gc.plan.facts.system import is_system
from release_gc.plan.inquiry import Finding, Inquiry

_HELM_PRELUDE = 60


def find(inquiry: Inquiry) -> Iterator[Finding]:
    asked = "namespace" in inquiry.request.include
    for subject in (each for each in inquiry.subjects if not each.installed):
        obj = inquiry.view.find(Ref(NAMESPACE, "", subject.id.namespace))
        if obj is None or is_system(obj):
            continue
        if created_by_helm(obj):
            earliest = subject.lifetime.prelude - _HELM_PRELUDE
            yield Finding(obj, subject, "namespace", "the release's namespace, made by Helm", earliest=earliest)
        elif asked:
            # One that a script made in the second before it called Helm was made for the release.
            yield Finding(obj, subject, "namespace", "the release's namespace", earliest=subject.lifetime.prelude - 1)
