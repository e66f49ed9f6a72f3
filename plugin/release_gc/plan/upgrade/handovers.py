"""Objects that pass between Helm and a controller."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.fields import content, walk
from release_gc.model.objects import Obj, Ref
from release_gc.plan.upgrade import marks
from release_gc.plan.upgrade.comparison import CONTAINERS, Comparison
from release_gc.plan.upgrade.steps import Succession, Takeover


def find_takeovers(comparison: Comparison) -> list[Takeover]:
    found: dict[str, Takeover] = {}
    for owner in comparison.dropped:
        below = {obj.uid for obj in comparison.descendants(owner)}
        for uid, (obj, document) in comparison.existing.items():
            owned = uid in below or any(each.uid == owner.uid or each.uid in below for each in obj.owners)
            if (owned or obj.annotations.get(marks.TEMPORARY_KEEP) == marks.taken_from(owner)) and not obj.deleted:
                found.setdefault(uid, Takeover(obj, document, owner))
    for obj, _, owner in found.values():
        if obj.marks not in (None, comparison.release):
            comparison.refuse(
                obj.ref, f"{owner.ref} owns it, but it is release {obj.marks}'s; take it out of the chart"
            )
    return list(found.values())


def find_successions(comparison: Comparison, dropped: list[Obj]) -> Iterator[Succession]:
    resources = {ref: document for ref, document in sorted(comparison.target.items()) if ref.kind.is_custom}
    for obj in dropped:
        short_names = comparison.view.catalog.resources[obj.kind].short_names
        words = (obj.kind.name.lower(), *(name for name in short_names if len(name) > 2))
        was_begun = obj.ref not in comparison.declared  # so Helm has added the heir already
        found = []
        for ref, document in resources.items():
            if (was_begun or ref not in comparison.declared) and ref.namespace in ("", obj.namespace):
                paths = [path for path, value in walk(content(document.body)) if value == obj.name]
                if paths or ref.name == obj.name:
                    found.append(Succession(obj, ref, any(word in path for word in words for path in paths)))
        yield from sorted(found, key=lambda each: not each.promised)[:1]


def is_replaceable(obj: Obj) -> bool:
    """A resource that names one of these means to make it. One that names a Secret or a Service may just use it."""
    return obj.kind.group in ("autoscaling", "policy") or obj.kind in kinds.WORKLOADS


def holds_data(comparison: Comparison, obj: Obj) -> bool:
    return any(each.kind in CONTAINERS for each in (obj, *comparison.descendants(obj)))


def may_make_room(comparison: Comparison, succession: Succession) -> bool:
    obj = succession.obj
    needed = succession.promised and not is_replaceable(obj)
    return not (needed or succession.is_adopted(obj) or holds_data(comparison, obj))


def find_lost(comparison: Comparison) -> Iterator[tuple[Ref, Document]]:
    """A run was broken off between making room and putting the object back. The history still has its manifest."""
    heirs = (obj for obj in comparison.marked if obj.uid in comparison.existing)
    rooms = {room for heir in heirs for room in heir.annotations.get(marks.MADE_ROOM, "").split()}
    for ref, document in comparison.ever_declared.items() if rooms else ():
        if marks.room_for(ref) in rooms and ref not in comparison.target and not comparison.live(ref):
            yield ref, document
