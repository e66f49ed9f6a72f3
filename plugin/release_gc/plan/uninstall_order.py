"""The order in which to uninstall releases: whoever uses a CRD, a finalizer or a webhook before its provider."""

from __future__ import annotations

from contextlib import suppress

from release_gc.model import kinds
from release_gc.model.fields import mappings
from release_gc.plan.clues import Clues
from release_gc.plan.facts.finalizers import finalized_by
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.specs import covers
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind


def uninstall_order(planning: Planning) -> list[ScopedRelease]:
    """Otherwise, and within a circle, as given."""
    waiting = list(planning.releases.values())
    ending = [release for release in waiting if release.to_uninstall]
    users = {each: {other for other in ending if other is not each and _uses(planning, other, each)} for each in ending}
    ordered = []
    while waiting:
        ordered.append(next((each for each in waiting if users.get(each, set()).isdisjoint(waiting)), waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def _uses(planning: Planning, user: ScopedRelease, provider: ScopedRelease) -> bool:
    objects, catalog = planning.found(user), planning.view.catalog
    resources = {catalog.resources[obj.kind] for obj in objects if not planning.candidates[obj.uid].is_history}
    provided = {obj.name for obj in planning.found(provider, kinds.CRD)}
    webhooks = planning.found(provider, kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
    calls = (call for obj in webhooks for call in mappings(Clues(planning.view).body(obj), "webhooks"))
    rules = [rule for call in calls for rule in mappings(call, "rules")]
    if any(
        each.full_name in provided or any(covers(rule, each.kind.group, each.plural) for rule in rules)
        for each in resources
    ):
        return True
    with suppress(Blind):
        profile, own = profile_of(planning, provider), {obj.name for obj in planning.found(user, kinds.CRD)}
        served = (each for each in resources if each.kind.is_custom and each.full_name not in own)
        if any(profile.names_api(each.kind.group, each.plural) for each in served):
            return True
        return not {obj.uid for obj, _ in finalized_by(planning, provider)}.isdisjoint(obj.uid for obj in objects)
    return False
