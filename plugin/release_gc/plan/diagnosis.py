"""Says why a terminating object has not gone, and what to run next."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from release_gc.model import kinds
from release_gc.model.objects import Obj
from release_gc.model.plan import Stuck
from release_gc.model.wording import some
from release_gc.plan.clues import Clues
from release_gc.plan.facts.finalizers import api_groups_of, is_kubernetes_own, matching_finalizers
from release_gc.plan.facts.rbac import controllers
from release_gc.plan.facts.specs import services_called
from release_gc.plan.patterns import exact_pattern
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind

_USUAL_NAMESPACE_DELETION = 300


def diagnose(planning: Planning, obj: Obj) -> Stuck | None:
    if obj.kind == kinds.NAMESPACE and not obj.finalizers:
        return _namespace(planning, obj)
    if not obj.finalizers:
        return None
    foreign = [name for name in obj.finalizers if not is_kubernetes_own(name)]
    releasable = matching_finalizers(obj, planning.request.finalizers)
    if not foreign:
        return Stuck(f"waits for Kubernetes' own finalizer {some(obj.finalizers)}", "", releasable, True)
    who, may_be_finalized = _controller(planning, obj, foreign)
    where = ["-n", obj.namespace] if obj.namespace else ["-A"]
    way_out = _arguments([*where, "--only", exact_pattern(obj.ref, planning.view.catalog)], foreign)
    return Stuck(f"waits for finalizer {some(foreign)}; {who}", way_out, releasable, may_be_finalized)


def _controller(planning: Planning, obj: Obj, finalizers: list[str]) -> tuple[str, bool]:
    catalog = planning.view.catalog
    apis = [(group, "") for name in finalizers for group in sorted(api_groups_of(catalog, name))]
    if obj.kind.is_custom:
        apis.insert(0, (obj.kind.group, catalog.resources[obj.kind].plural))
    try:
        found = [each for api in apis or [("?", "")] for each in controllers(planning, *api, [obj])]
    except Blind:
        return "whether a controller for it is left could not be read", True
    left = [each for each in found if each.uid != obj.uid and not planning.is_garbage(each)]
    return (f"{left[0].ref} may be its controller", True) if left else ("no controller for it is left", False)


def _namespace(planning: Planning, namespace: Obj) -> Stuck | None:
    view, clues = planning.view, Clues(planning.view)
    view.want_all_kinds(namespace.name)
    inside = sorted(view.by_namespace.get(namespace.name, ()))
    blocked = [obj for obj in inside if obj.finalizers]
    reasons, way_out = [], ""
    if blocked:
        finalizers = sorted({name for obj in blocked for name in obj.finalizers})
        reasons.append(f"{some([obj.ref.label(namespace.name) for obj in blocked], 2)} ({some(finalizers)})")
        foreign = [name for name in finalizers if not is_kubernetes_own(name)]
        way_out = _arguments(["-n", namespace.name], foreign) if foreign else ""
    for api in sorted(
        each for each in clues.objects(kinds.API_SERVICE) if each.name.partition(".")[2] in view.catalog.silent
    ):
        reasons.append(f"{api.ref}, which does not answer and so blocks discovery")
        for service in filter(None, services_called(api.kind, clues.body(api))):
            remove_it = ["-n", service.namespace, "--only", f"apiservice/{api.name}", "--include", "likely"]
            way_out = way_out or _arguments(remove_it, ())
    gaps = (view.gap(each.kind, namespace.name) for each in view.catalog.indexable if each.namespaced)
    reasons += [f"{gap.what}, which cannot be listed" for gap in gaps if gap and not gap.forbidden]
    if not reasons and view.now - namespace.deleted > _USUAL_NAMESPACE_DELETION:
        reasons.append(some([obj.ref.label(namespace.name) for obj in inside]) or "Kubernetes' namespace controller")
    return Stuck(f"waits for {'; and '.join(reasons)}", way_out) if reasons else None


def _arguments(words: list[str], finalizers: Iterable[str]) -> str:
    return shlex.join([*words, *(word for name in finalizers for word in ("--remove-finalizer", name))])
