"""Objects whose deletion has begun and not ended: ours, and with no NAME any in the namespace."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import NAMESPACE
from release_gc.model.times import format_span
from release_gc.plan.inquiry import Finding, Inquiry


def find(inquiry: Inquiry) -> Iterator[Finding]:
    request = inquiry.request
    subjects = {subject.id: subject for subject in inquiry.subjects}
    for obj in inquiry.view.terminating:
        detail = f"terminating for {format_span(inquiry.view.now - obj.deleted)}"
        if obj.uid in request.following:
            release = request.following[obj.uid]
            yield Finding(obj, subjects.get(release) if release else None, "stuck", detail, earliest=0)
        elif request.sweeps(obj.name) if obj.kind == NAMESPACE else obj.finalizers and request.sweeps(obj.namespace):
            yield Finding(obj, None, "stuck", detail, is_leftover=False)
