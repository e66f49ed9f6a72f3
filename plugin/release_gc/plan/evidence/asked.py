"""A custom resource of the release asked for the object, and the object names that resource in return."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.fields import Json
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.claims import is_left_by_a_set, parts_of
from release_gc.plan.facts.made import LONGEST_SHUTDOWN, by_maker, is_program, maker_of
from release_gc.plan.facts.profile import is_certain, profile_of
from release_gc.plan.facts.programs import fit
from release_gc.plan.facts.rbac import api_users, running, still_runs
from release_gc.plan.facts.users import references_of, refers_to
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

ASKED = Rule("asked", from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for ref, declared in _resources(planning, release).items():
            live = planning.view.by_ref.get(ref)
            objects = _naming(planning, ref.namespace or release.id.namespace).get(ref.name, ())
            if (
                objects
                and not (live and planning.is_bystander(live))
                and not planning.view.gap(ref.kind, ref.namespace)
            ):
                bodies = declared or [planning.clues.body(live)] if live else declared
                named = [each for body in bodies for each in references_of(planning.view, ref, body)]
                for obj in objects:
                    is_named_in = obj.kind == kinds.CLAIM and ref.name in parts_of(obj.name)
                    if obj.ref not in release.needed and obj.ref != ref and (is_named_in or refers_to(named, obj.ref)):
                        yield from _judge(planning, release, ref, obj)


def _resources(planning: Planning, release: ScopedRelease) -> dict[Ref, list[Json]]:
    """With the bodies that revisions declared. One that no revision has is known only while it exists."""
    found: dict[Ref, list[Json]] = {
        obj.ref: [] for obj in planning.found(release) if obj.kind.is_custom and is_certain(planning, obj)
    }
    for each in (each for each in release.dropped if each.ref.kind.is_custom):
        is_named = each.ref.name in _naming(planning, each.ref.namespace or release.id.namespace)
        found.setdefault(each.ref, []).extend([each.document.body] if is_named else [])
    return found


@once_per_pass
def _naming(planning: Planning, namespace: str) -> dict[str, list[Obj]]:
    """What a controller made there, by each name in its labels and annotations."""
    found = defaultdict(list)
    made = [obj for objects in by_maker(planning, namespace).values() for obj in objects]
    stamped = (obj for obj in planning.clues.objects(kinds.CLAIM, namespace) if not obj.owners and obj not in made)
    for obj in (*made, *stamped):
        values = (*obj.labels.values(), *(value for key, value in obj.annotations.items() if "helm.sh/" not in key))
        for name in {value.removeprefix(f"{namespace}/") for value in values}:
            found[name].append(obj)
    return found


def _judge(planning: Planning, release: ScopedRelease, resource: Ref, obj: Obj) -> Iterator[Finding]:
    manager, live = maker_of(planning, obj), planning.view.by_ref.get(resource)
    if obj.marks not in (None, release.id) or not (manager or is_left_by_a_set(planning, obj)):
        return
    doubt = ""
    if manager and not _is_its_controller(planning, release, resource, manager):
        if still_runs(planning, manager):
            return
        doubt = f"{manager} is not known to be its controller" if is_program(manager) else f"anyone may use {manager}"
    label = resource.label(obj.namespace)
    holds = (Hold(hold_rules.IN_USE, f"{label} stays, and asked for it", live),) if live else ()
    let_go = next((each.dropped for each in release.dropped_by_ref.get(resource, ())), 0)
    dropped = let_go + LONGEST_SHUTDOWN if let_go and not live else 0
    source = live if resource not in release.dropped_by_ref else None
    yield Finding(obj, release, ASKED, f"made for {label}", doubt, holds, dropped=dropped, source=source)


def _is_its_controller(planning: Planning, release: ScopedRelease, resource: Ref, manager: str) -> bool:
    """It runs elsewhere, or went with a release in scope."""
    served = planning.view.catalog.resources.get(resource.kind)
    group, plural = resource.kind.group, served.plural if served else ""
    profiles = (profile_of(planning, each) for each in dict.fromkeys((release, *planning.departed)))
    if any(each.names_api(group, plural) and fit(manager, each.programs) for each in profiles):
        return True
    return any(each.uid in running(planning, manager) for each in api_users(planning, group, plural))
