"""A webhook configuration or an APIService whose Services are gone, and were the release's."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.objects import Obj, Ref
from release_gc.model.wording import some
from release_gc.plan.facts.references import services_called
from release_gc.plan.inquiry import Finding, Hold, Inquiry
from release_gc.plan.subject import Subject
from release_gc.plan.view import Blind


def find(inquiry: Inquiry) -> Iterator[Finding]:
    view = inquiry.view
    for obj in (obj for kind in kinds.CALLERS for obj in view.seen(kind)):
        if "kube-aggregator.kubernetes.io/automanaged" in obj.labels:
            continue
        services = list(filter(None, services_called(obj.kind, view.body_if_readable(obj))))
        for subject in inquiry.subjects if services else ():
            yield from _of_the_release(inquiry, subject, obj, services)
        yield from _of_the_namespace(inquiry, obj, services)


def while_services_stay(inquiry: Inquiry, obj: Obj) -> tuple[Hold, ...]:
    """A caller is dead only if every one of its calls is."""
    try:
        calls = services_called(obj.kind, inquiry.view.body(obj))
        alive = [service for ref in calls if ref and (service := _alive(inquiry, ref))]
    except Blind as blind:
        return (Hold("unknown", str(blind)),)
    holds = [Hold("alive", f"it calls {service.ref}, which stays", service) for service in alive]
    return (*holds, *([Hold("alive", "it also calls a URL")] if None in calls else []))


def _of_the_release(inquiry: Inquiry, subject: Subject, obj: Obj, services: list[Ref]) -> Iterator[Finding]:
    if obj.ref in subject.needed or not subject.namespaces.intersection(ref.namespace for ref in services):
        return
    made = {
        each.ref: each for each in inquiry.found(subject, kinds.SERVICE) if not inquiry.candidates[each.uid].best.doubt
    }
    ours = [ref for ref in services if ref in subject.dropped_by_ref or ref in made]
    at_home = [ref for ref in services if ref.namespace == subject.id.namespace and not subject.installed]
    lost = [ref for ref in ours or at_home if _is_lost(inquiry, ref)]
    if lost:
        others = [ref for ref in services if ref not in ours]
        doubt = f"{others[0]} is not known to be the release's" if others else ""
        source = next((made[ref] for ref in ours if ref not in subject.dropped_by_ref), None)
        holds = while_services_stay(inquiry, obj)
        yield Finding(obj, subject, "caller", _detail(inquiry, lost), doubt, holds, source=source)


def _of_the_namespace(inquiry: Inquiry, obj: Obj, services: list[Ref]) -> Iterator[Finding]:
    """With no release to go by, a namespace in which nothing runs any more will do."""
    request = inquiry.request

    def in_scope(namespace: str) -> bool:
        asked_away = "namespace" in request.include and namespace in request.namespaces
        return request.sweeps(namespace) or (asked_away and _is_closed(inquiry, namespace))

    lost = [ref for ref in services if in_scope(ref.namespace) and _is_lost(inquiry, ref)]
    if not lost:
        return
    holds, doubt = list(while_services_stay(inquiry, obj)), ""
    if not request.namespace or not all(in_scope(ref.namespace) for ref in services):
        doubt = "no release is known to have had its Services"
    for namespace in sorted({ref.namespace for ref in lost if not _is_closed(inquiry, ref.namespace)}):
        try:
            workloads = sorted(each for kind in kinds.WORKLOADS for each in inquiry.view.objects(kind, namespace))
        except Blind as blind:
            holds.append(Hold("unknown", str(blind)))
            continue
        staying = [(each, f"{each.ref} stays, and its Service may come back") for each in workloads]
        doubt = doubt or next((why for each, why in staying if inquiry.is_bystander(each)), "")
        holds += [Hold("likely", why, each) for each, why in staying if not doubt]
    yield Finding(obj, None, "caller", _detail(inquiry, lost), doubt, tuple(holds))


def _alive(inquiry: Inquiry, ref: Ref) -> Obj | None:
    service = inquiry.view.probe(ref)
    return None if service is None or service.deleted or _is_closed(inquiry, ref.namespace) else service


def _is_lost(inquiry: Inquiry, ref: Ref) -> bool:
    try:
        service = _alive(inquiry, ref)
    except Blind:
        return False
    return service is None or service.uid in inquiry.candidates


def _is_closed(inquiry: Inquiry, name: str) -> bool:
    """The namespace is terminating, or certainly gone."""
    namespace = inquiry.view.find(Ref(kinds.NAMESPACE, "", name))
    if namespace:
        return bool(namespace.deleted)
    try:
        return inquiry.view.probe(Ref(kinds.NAMESPACE, "", name)) is None
    except Blind:
        return False


def _detail(inquiry: Inquiry, lost: list[Ref]) -> str:
    going = any(inquiry.view.probe(ref) for ref in lost)
    return f"calls {some([str(ref) for ref in lost], 2)}, which is {'going' if going else 'gone'}"
