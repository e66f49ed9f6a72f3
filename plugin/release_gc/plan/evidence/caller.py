"""A webhook configuration or an APIService whose Services are gone, and were the release's."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj, Ref
from release_gc.model.wording import some
from release_gc.plan.facts.references import services_called
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind

CALLER = Rule("caller")


def find(planning: Planning) -> Iterator[Finding]:
    view = planning.view
    for obj in (obj for kind in kinds.CALLERS for obj in view.seen(kind)):
        if "kube-aggregator.kubernetes.io/automanaged" in obj.labels:
            continue
        services = list(filter(None, services_called(obj.kind, view.body_if_readable(obj))))
        for release in planning.releases if services else ():
            yield from _of_the_release(planning, release, obj, services)
        yield from _of_the_namespace(planning, obj, services)


def while_services_stay(planning: Planning, obj: Obj) -> tuple[Hold, ...]:
    """A caller is dead only if every one of its calls is."""
    try:
        calls = services_called(obj.kind, planning.view.body(obj))
        alive = [service for ref in calls if ref and (service := _alive(planning, ref))]
    except Blind as blind:
        return (Hold(hold_rules.UNKNOWN, str(blind)),)
    holds = [Hold(hold_rules.ALIVE, f"it calls {service.ref}, which stays", service) for service in alive]
    return (*holds, *([Hold(hold_rules.ALIVE, "it also calls a URL")] if None in calls else []))


def _of_the_release(planning: Planning, release: ScopedRelease, obj: Obj, services: list[Ref]) -> Iterator[Finding]:
    if obj.ref in release.needed or not release.namespaces.intersection(ref.namespace for ref in services):
        return
    made = {
        each.ref: each
        for each in planning.found(release, kinds.SERVICE)
        if not planning.candidates[each.uid].best.doubt
    }
    ours = [ref for ref in services if ref in release.dropped_by_ref or ref in made]
    at_home = [ref for ref in services if ref.namespace == release.id.namespace and not release.installed]
    lost = [ref for ref in ours or at_home if _is_lost(planning, ref)]
    if lost:
        others = [ref for ref in services if ref not in ours]
        doubt = f"{others[0]} is not known to be the release's" if others else ""
        source = next((made[ref] for ref in ours if ref not in release.dropped_by_ref), None)
        holds = while_services_stay(planning, obj)
        yield Finding(
            obj, release, CALLER, _detail(planning, lost), doubt, holds, source=source, dead_services=tuple(services)
        )


def _of_the_namespace(planning: Planning, obj: Obj, services: list[Ref]) -> Iterator[Finding]:
    """With no release to go by, a namespace in which nothing runs any more will do."""
    request = planning.request

    def in_scope(namespace: str) -> bool:
        asked_away = "namespace" in request.include and namespace in request.namespaces
        return request.sweeps(namespace) or (asked_away and _is_closed(planning, namespace))

    lost = [ref for ref in services if in_scope(ref.namespace) and _is_lost(planning, ref)]
    if not lost:
        return
    holds, doubt = list(while_services_stay(planning, obj)), ""
    if not request.namespace or not all(in_scope(ref.namespace) for ref in services):
        doubt = "no release is known to have had its Services"
    for namespace in sorted({ref.namespace for ref in lost if not _is_closed(planning, ref.namespace)}):
        try:
            workloads = sorted(each for kind in kinds.WORKLOADS for each in planning.view.objects(kind, namespace))
        except Blind as blind:
            holds.append(Hold(hold_rules.UNKNOWN, str(blind)))
            continue
        staying = [(each, f"{each.ref} stays, and its Service may come back") for each in workloads]
        doubt = doubt or next((why for each, why in staying if planning.is_bystander(each)), "")
        holds += [Hold(hold_rules.LIKELY, why, each) for each, why in staying if not doubt]
    yield Finding(obj, None, CALLER, _detail(planning, lost), doubt, tuple(holds), dead_services=tuple(services))


def _alive(planning: Planning, ref: Ref) -> Obj | None:
    service = planning.view.probe(ref)
    return None if service is None or service.deleted or _is_closed(planning, ref.namespace) else service


def _is_lost(planning: Planning, ref: Ref) -> bool:
    try:
        service = _alive(planning, ref)
    except Blind:
        return False
    return service is None or service.uid in planning.candidates


def _is_closed(planning: Planning, name: str) -> bool:
    """The namespace is terminating, or certainly gone."""
    namespace = planning.view.find(Ref(kinds.NAMESPACE, "", name))
    if namespace:
        return bool(namespace.deleted)
    try:
        return planning.view.probe(Ref(kinds.NAMESPACE, "", name)) is None
    except Blind:
        return False


def _detail(planning: Planning, lost: list[Ref]) -> str:
    going = any(planning.view.probe(ref) for ref in lost)
    return f"calls {some([str(ref) for ref in lost], 2)}, which is {'going' if going else 'gone'}"
