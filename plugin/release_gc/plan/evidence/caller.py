"""A webhook configuration or an APIService whose Services are gone, and were the release's."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj, Ref
from release_gc.model.wording import some
from release_gc.plan.facts.life import is_closed
from release_gc.plan.facts.specs import services_called
from release_gc.plan.facts.system import is_system
from release_gc.plan.facts.vacancy import Vacancy, vacancies, vacated_if
from release_gc.plan.findings import Finding, Hold, Rule, conditions
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind

_NOT_KNOWN = "no release is known to have had its Services"

CALLER = Rule("caller", from_manifest=True)
CALLER_OF_A_NAMESPACE = Rule("caller")


def find(planning: Planning) -> Iterator[Finding]:
    callers = [obj for kind in kinds.CALLERS for obj in planning.clues.objects(kind) if not is_system(obj)]
    vacated = vacancies(planning) if callers else {}
    for obj in callers:
        services = list(filter(None, services_called(obj.kind, planning.clues.body(obj))))
        doubt = _doubt_about(planning, services)
        for release in planning.releases.values() if services else ():
            yield from (each.doubted(doubt) for each in _of_the_release(planning, release, obj, services))
        yield from (each.doubted(doubt) for each in _of_the_namespace(planning, obj, services, vacated))


def _doubt_about(planning: Planning, services: list[Ref]) -> str:
    """A caller is no more surely dead than its Services are leftovers."""
    live = (planning.view.by_ref[ref] for ref in services if ref in planning.view.by_ref)
    doubted = (each for each in live if each.uid in planning.candidates and planning.candidates[each.uid].best.doubt)
    return next((f"{each.ref} exists, and is only likely a leftover" for each in doubted), "")


def while_services_stay(planning: Planning, obj: Obj) -> tuple[Hold, ...]:
    """A caller is dead only if every one of its calls is."""

    def holds() -> Iterator[Hold]:
        for ref in services_called(obj.kind, planning.view.body(obj)):
            if ref is None:
                yield Hold(hold_rules.ALIVE, "it also calls a URL")
            elif service := living_service(planning, ref):
                yield Hold(hold_rules.ALIVE, f"it calls {service.ref}, which stays", service)

    return conditions(holds())


def living_service(planning: Planning, ref: Ref) -> Obj | None:
    """Absence from a list is not enough: the server itself has to answer NotFound."""
    service = planning.view.by_ref.get(ref) or planning.view.probe(ref)
    return None if service is None or service.deleted or is_closed(planning, ref.namespace) else service


def _of_the_release(planning: Planning, release: ScopedRelease, obj: Obj, services: list[Ref]) -> Iterator[Finding]:
    if obj.ref in release.needed or release.namespaces.isdisjoint(ref.namespace for ref in services):
        return
    found = (each for each in planning.found(release, kinds.SERVICE) if not planning.candidates[each.uid].best.doubt)
    made = {each.ref: each for each in found}
    remembered = {each.ref for each in release.memory.made} if release.memory and not release.installed else ()
    ours = [ref for ref in services if ref in release.dropped_by_ref or ref in made or ref in remembered]
    at_home = [ref for ref in services if ref.namespace == release.id.namespace and not release.installed]
    if lost := [ref for ref in ours or at_home if _is_lost(planning, ref)]:
        others = [ref for ref in services if ref not in ours]
        doubt = f"{others[0]} is not known to be the release's" if others else ""
        source = next((made[ref] for ref in ours if ref in made and ref not in release.dropped_by_ref), None)
        rule, holds = CALLER if ours else CALLER_OF_A_NAMESPACE, while_services_stay(planning, obj)
        detail = _detail(planning, lost)
        yield Finding(obj, release, rule, detail, doubt, holds, source=source, dead_services=tuple(services))


def _of_the_namespace(
    planning: Planning, obj: Obj, services: list[Ref], vacated: dict[str, Vacancy]
) -> Iterator[Finding]:
    """With no manifest to go by, a namespace in which nothing runs any more will do."""
    request = planning.request

    def is_asked_for(namespace: str) -> bool:
        asked_away = "namespace" in request.include and namespace in request.namespaces
        return (bool(request.namespace) and request.sweeps(namespace)) or (
            asked_away and is_closed(planning, namespace)
        )

    in_scope = (
        ref for ref in services if ref.namespace in vacated or is_asked_for(ref.namespace) or request.sweeps("")
    )
    if not (lost := [ref for ref in in_scope if _is_lost(planning, ref)]):
        return
    holds, doubt = list(while_services_stay(planning, obj)), ""
    for namespace in sorted({ref.namespace for ref in services}):
        unless = () if is_closed(planning, namespace) else vacated_if(planning, namespace)
        if namespace not in vacated and not is_asked_for(namespace):
            doubt = _NOT_KNOWN
        elif unless is None:
            doubt = doubt or f"workloads stay in namespace {namespace}, and its Service may come back"
        holds += unless or ()
    vacancy = vacated.get(lost[0].namespace)
    release, detail = vacancy.release if vacancy else None, _detail(planning, lost)
    earliest = 0 if request.sweeps(lost[0].namespace) else None
    yield Finding(
        obj,
        release,
        CALLER_OF_A_NAMESPACE,
        detail,
        doubt,
        tuple(holds),
        earliest=earliest,
        dead_services=tuple(services),
    )


def _is_lost(planning: Planning, ref: Ref) -> bool:
    try:
        service = living_service(planning, ref)
    except Blind:
        return False
    return service is None or service.uid in planning.candidates


def _detail(planning: Planning, lost: list[Ref]) -> str:
    going = any(ref in planning.view.by_ref for ref in lost)
    return f"calls {some([str(ref) for ref in lost], 2)}, which is {'going' if going else 'gone'}"
