"""Tells what another copy of a release's program wrote, since all copies write under one name."""

from __future__ import annotations

from release_gc.model.fields import Json
from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import parts_of
from release_gc.plan.facts.profile import may_create, workloads_of
from release_gc.plan.facts.specs import selector_of
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease


def is_of_another_copy(planning: Planning, release: ScopedRelease, obj: Obj) -> bool:
    """Its labels name another installation, or the release was given the right to create such objects only at home."""
    workloads = workloads_of(planning, release)
    selectors = [selector for each in workloads if (selector := selector_of(each.body))]
    is_selected = any(selector.items() <= obj.labels.items() for selector in selectors)
    if not is_selected and any(_differs_in_the_name(each, obj, release.id.name) for each in selectors):
        return True

    def is_allowed(made: Obj) -> bool:
        return any(may_create(planning, release, each, made) for each in workloads)

    at_home = obj._replace(ref=obj.ref._replace(namespace=release.id.namespace))
    return obj.namespace not in ("", release.id.namespace) and is_allowed(at_home) and not is_allowed(obj)


def _differs_in_the_name(selector: Json, obj: Obj, name: str) -> bool:
    """The object has the selector's labels, but for another value where the selector has the release's name."""
    differing = [key for key, value in selector.items() if obj.labels.get(key) != value]
    return len(differing) < len(selector) and all(
        key in obj.labels and name in parts_of(str(selector[key])) for key in differing
    )
