"""What a plan says besides its items: calls that go nowhere, finalizers that nobody will lift, and what is unjudged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from release_gc.model import kinds
from release_gc.model.fields import text
from release_gc.model.objects import Ref
from release_gc.model.plan import Problem
from release_gc.model.wording import some
from release_gc.plan.clues import Clues
from release_gc.plan.evidence.caller import living_service
from release_gc.plan.facts.finalizers import finalized_by
from release_gc.plan.facts.specs import calls_of, may_convert
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind


def is_excluded(planning: Planning, ref: Ref) -> bool:
    return any(pattern.fits(ref, planning.view.catalog) for pattern in planning.request.exclude)


def dead_calls(planning: Planning, going: Collection[str]) -> Iterator[Problem]:
    """Fail-closed webhooks and conversions that stay, though their Service was in scope and is gone."""
    clues = Clues(planning.view)
    webhooks = (obj for kind in (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS) for obj in clues.objects(kind))
    for obj in sorted((*webhooks, *filter(may_convert, clues.objects(kinds.CRD)))):
        if obj.uid in going or is_excluded(planning, obj.ref):
            continue
        calls = calls_of(obj.kind, clues.body(obj))
        services = dict.fromkeys(ref for call, ref in calls if ref and text(call, "failurePolicy") != "Ignore")
        if dead := [str(ref) for ref in services if _is_in_scope(planning, ref) and _is_gone(planning, ref)]:
            what = "its conversion webhook" if obj.kind == kinds.CRD else "it fails closed, and"
            yield Problem(str(obj.ref), f"{what} calls {some(dead, 2)}, which is gone")


def stranded_finalizers(planning: Planning, going: Collection[str]) -> Iterator[str]:
    for release in planning.departed:
        stranded = defaultdict(list)
        with suppress(Blind):
            for obj, finalizer in finalized_by(planning, release):
                if obj.uid not in going and not obj.deleted:
                    stranded[finalizer].append(str(obj.ref))
        for finalizer, names in sorted(stranded.items()):
            yield (
                f"{some(names, 5)} stay{'s' * (len(names) == 1)} under the finalizer {finalizer}, and without "
                f"{release.id} nothing will lift it: deleting {'it' if len(names) == 1 else 'them'} will hang"
            )


def unjudged(planning: Planning) -> Iterator[str]:
    without_manifest = [each for each in planning.departed if not each.dropped and not each.revisions]
    vacated = vacancies(planning) if without_manifest else {}
    if shared := [str(each.id) for each in without_manifest if each.id.namespace not in vacated]:
        yield (
            f"What the programs of {some(shared, 5)} wrote: there is no history, and the namespace is still in use. "
            "NAME --chart CHART can tell."
        )


def _is_in_scope(planning: Planning, service: Ref) -> bool:
    return planning.request.sweeps(service.namespace) or any(
        service in each.needed or service in each.dropped_by_ref or (not each.installed and not each.dropped)
        for each in planning.releases.values()
        if service.namespace in each.namespaces
    )


def _is_gone(planning: Planning, service: Ref) -> bool:
    try:
        return living_service(planning, service) is None
    except Blind:
        return False
