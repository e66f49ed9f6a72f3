"""Objects whose deletion has not ended: ours, those that hold our CRDs open, and with no NAME any in scope."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import CRD, NAMESPACE
from release_gc.model.objects import Obj, Ref
from release_gc.model.times import format_span
from release_gc.plan.findings import Candidate, Finding, Rule
from release_gc.plan.planning import Planning

STUCK = Rule("stuck", object_agrees=True, by_uid=True, is_deleting=True)


def find(planning: Planning) -> Iterator[Finding]:
    request = planning.request
    for obj in planning.view.terminating:
        detail = f"terminating for {format_span(planning.view.now - obj.deleted)}"
        if obj.uid in request.following:
            stored = request.following[obj.uid]
            yield Finding(obj, planning.releases.get(stored) if stored else None, STUCK, detail, earliest=0)
        elif obj.finalizers and (crd := _terminating_crd_of(planning, obj)):
            detail = f"{detail}, and holds {crd.obj.ref} open"
            yield Finding(obj, crd.best.release, STUCK, detail, earliest=0, is_leftover=False)
        elif request.sweeps(obj.name) if obj.kind == NAMESPACE else obj.finalizers and request.sweeps(obj.namespace):
            yield Finding(obj, None, STUCK, detail, is_leftover=False)


def _terminating_crd_of(planning: Planning, obj: Obj) -> Candidate | None:
    crd = planning.view.by_ref.get(Ref(CRD, "", planning.view.catalog.resources[obj.kind].full_name))
    return planning.candidates.get(crd.uid) if crd and crd.deleted else None
