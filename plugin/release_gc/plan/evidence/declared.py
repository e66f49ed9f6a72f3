"""A revision names the object, and the object carries the release's marks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.helm.release import Role
from release_gc.model.kinds import CLUSTER_ROLE
from release_gc.model.objects import Obj
from release_gc.plan.facts.programs import is_kubernetes
from release_gc.plan.inquiry import Finding, Hold, Inquiry
from release_gc.plan.subject import Declaration, Subject

_AGGREGATION_LAG = 60


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        for declaration in subject.dropped_as(Role.MANIFEST):
            obj = inquiry.view.find(declaration.ref)
            if obj and (finding := _judge(subject, declaration, obj)):
                yield finding


def _judge(subject: Subject, declaration: Declaration, obj: Obj) -> Finding | None:
    detail = f"declared by {declaration.origin}" + (", and since dropped" if subject.installed else "")
    finding = Finding(obj, subject, "declared", detail, revision=declaration.revision, dropped=declaration.dropped)
    if obj.marks == subject.id:
        return finding
    if _is_empty_shell(declaration, obj):
        return replace(
            finding,
            detail=f"empty shell of an aggregated role of {declaration.origin}, which Kubernetes made again",
            dropped=declaration.dropped and declaration.dropped + _AGGREGATION_LAG,
        )
    if subject.to_uninstall and obj.ref in subject.doomed:  # shown, since Helm would delete it all the same
        whose = f"is marked as release {obj.marks}'s" if obj.marks else "does not carry the release's marks"
        return replace(finding, holds=(Hold("other-release" if obj.marks else "unmarked", f"it {whose}"),))
    if not declaration.revision and not obj.marks:
        return replace(finding, doubt="nothing on the live object ties it to the release")
    return None


def _is_empty_shell(declaration: Declaration, obj: Obj) -> bool:
    bare = obj.kind == CLUSTER_ROLE and not obj.labels and not obj.annotations and all(map(is_kubernetes, obj.managers))
    return bare and "aggregationRule" in declaration.document.body
