"""Which departed release's name an object bears."""

from __future__ import annotations

from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import parts_of
from release_gc.plan.facts.traces import known_as
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease


def named_after(planning: Planning, obj: Obj) -> ScopedRelease | None:
    """In its instance label, or as whole words of its name. Where `db-2` is known, `db-2-lock` is not `db`'s."""
    departed, known = _departed_by_name(planning), known_as(planning)
    names = {obj.instance} if obj.instance else parts_of(obj.name) if departed else set()
    name = max(
        (each for each in names if each in departed or each in known), key=lambda each: (len(each), each), default=""
    )
    ours = departed.get(name, [])
    at_home = [release for release in ours if release.id.namespace == obj.namespace]
    has_a_namesake = not {release.id for release in ours} >= set(known.get(name, ()))
    return next(iter(at_home or ([] if has_a_namesake else ours)), None)


@once_per_pass
def _departed_by_name(planning: Planning) -> dict[str, list[ScopedRelease]]:
    found: dict[str, list[ScopedRelease]] = {}
    for release in planning.departed:
        found.setdefault(release.id.name, []).append(release)
    return found
