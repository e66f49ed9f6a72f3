"""What Helm will do whatever we decide: which holds still stop it, and what the user should know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.model import hold_rules
from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Problem
from release_gc.model.wording import some
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning
from release_gc.plan.spread import Verdict, stays


def binding_holds(planning: Planning, candidate: Candidate, holds: list[Hold]) -> list[Hold]:
    if not planning.by_helm(candidate) or planning.request.target:  # an upgrade can be made to spare an object
        return holds
    # Under --best-effort, a resource that would not go must not stop the uninstall.
    binding = (hold for hold in holds if not hold.rule.yields_to_helm)
    return [replace(hold, counts=lambda cause: cause is not hold_rules.FAILED) for hold in binding]


def remarks(
    planning: Planning, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    yield from _overridden(planning, items, holds, verdicts)
    for release in filter(planning.calls_helm, planning.departed if planning.request.run_hooks else ()):
        entries = release.stored.newest.entries if release.stored and release.stored.newest else []
        hooks = [release.place(entry.document).label(release.id.namespace) for entry in entries if entry.is_delete_hook]
        if hooks:
            yield f"Helm will run the delete hooks of {release.id}: {some(hooks, 5)}"


def _overridden(
    planning: Planning, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    def applies(hold: Hold) -> bool:
        return hold.by is None or stays(planning, hold.by, verdicts)

    for item in (each for each in items if each.by_helm and each.goes):
        for hold in [each for each in holds[item.obj.uid] if each.rule.yields_to_helm and applies(each)][:1]:
            yield f"Helm will delete {item.obj.ref} ({hold.detail}); --no-helm spares it"


def obstacles(
    planning: Planning, items: list[Item], verdicts: dict[str, Verdict]
) -> Iterator[tuple[ReleaseId, Problem]]:
    for release in planning.releases.values():
        doomed = (
            [item for item in items if item.obj.ref in release.doomed and not item.obj.deleted]
            if release.to_uninstall or planning.request.target  # of one that has ended, Helm deletes only the records
            else []
        )
        held = [item for item in doomed if not item.goes]
        if planning.request.target:
            for item in (each for each in held if each.way_out.startswith("--")):
                if cascades := [hold for hold in item.holds if hold.rule is hold_rules.CASCADE]:
                    yield release.id, _obstacle(item, "the upgrade drops it", cascades[0].detail, "")
        elif planning.calls_helm(release):
            for item in held:
                yield (
                    release.id,
                    _obstacle(item, "Helm would delete it", item.holds[0].detail, "use --no-helm, which spares it"),
                )
        elif held == doomed and all(any(each.is_guard for each in verdicts[item.obj.uid].causes) for item in held):
            for item in held[:1]:
                yield (
                    release.id,
                    _obstacle(item, "the uninstall is to delete it", item.holds[0].detail, item.holds[0].rule.remedy),
                )


def _obstacle(item: Item, situation: str, reason: str, otherwise: str) -> Problem:
    ways = [f"add {item.way_out}" if item.way_out.startswith("--") else "", otherwise]
    return Problem(str(item.obj.ref), f"{situation}, but it is held ({reason}); {', or '.join(filter(None, ways))}")
