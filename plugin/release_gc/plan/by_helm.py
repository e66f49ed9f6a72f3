"""What `helm uninstall` will do whatever we decide: which holds still stop it, and what the user should know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.model import hold_rules
from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Problem
from release_gc.model.wording import some
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning
from release_gc.plan.spread import Verdict


def binding_holds(planning: Planning, candidate: Candidate, holds: list[Hold]) -> list[Hold]:
    if not planning.by_helm(candidate):
        return holds
    # Under --best-effort, a resource that would not go must not stop the uninstall.
    binding = (hold for hold in holds if not hold.rule.yields_to_helm)
    return [replace(hold, counts=lambda cause: cause is not hold_rules.FAILED) for hold in binding]


def remarks(
    planning: Planning, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    yield from _overridden(planning, items, holds, verdicts)
    for release in filter(planning.calls_helm, planning.releases if planning.request.run_hooks else ()):
        entries = release.stored.newest.entries if release.stored and release.stored.newest else []
        hooks = [release.place(entry.document).label(release.id.namespace) for entry in entries if entry.is_delete_hook]
        if hooks:
            yield f"Helm will run the delete hooks of {release.id}: {some(hooks, 5)}"


def _overridden(
    planning: Planning, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    def applies(hold: Hold) -> bool:
        if hold.by is None or hold.by.uid not in verdicts:
            return hold.by is None or planning.is_bystander(hold.by)
        return bool(verdicts[hold.by.uid].causes)

    for item in (each for each in items if each.by_helm and each.goes):
        for hold in [each for each in holds[item.obj.uid] if each.rule.yields_to_helm and applies(each)][:1]:
            yield f"Helm will delete {item.obj.ref} ({hold.detail}); --no-helm spares it"


def obstacles(items: list[Item]) -> Iterator[tuple[ReleaseId, Problem]]:
    for item in items:
        if item.by_helm and item.release and not item.goes and not item.obj.deleted:
            ways = [f"add {item.way_out}"] if item.way_out.startswith("--") else []
            advice = ", or ".join([*ways, "use --no-helm, which spares it"])
            why = f"Helm would delete it, but it is held ({item.holds[0].detail}); {advice}"
            yield item.release, Problem(str(item.obj.ref), why)
