"""Objects whose deletion has begun and not ended: ours, and with no NAME any in the namespace."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import NAMESPACE
from release_gc.model.times import format_span
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

STUCK = Rule("stuck", object_agrees=True, by_uid=True, is_deleting=True)


def find(planning: Planning) -> Iterator[Finding]:
    request = planning.request
    releases = {release.id: release for release in planning.releases}
    for obj in planning.view.terminating:
        detail = f"terminating for {format_span(planning.view.now - obj.deleted)}"
        if obj.uid in request.following:
            stored = request.following[obj.uid]
            yield Finding(obj, releases.get(stored) if stored else None, STUCK, detail, earliest=0)
        elif request.sweeps(obj.name) if obj.kind == NAMESPACE else obj.finalizers and request.sweeps(obj.namespace):
            yield Finding(obj, None, STUCK, detail, is_leftover=False)
