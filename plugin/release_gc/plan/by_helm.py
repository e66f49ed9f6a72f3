"""What `helm uninstall` will do whatever we decide: which holds still stop it, and what the user should know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Problem
from release_gc.model.wording import some
from release_gc.plan.inquiry import Candidate, Hold, Inquiry
from release_gc.plan.spread import Verdict

# Helm deletes its manifest's objects whoever uses them. That is what an uninstall is, so it is only a warning.
_HELM_OVERRIDES = ("in-use", "owner")


def binding_holds(inquiry: Inquiry, candidate: Candidate, holds: list[Hold]) -> list[Hold]:
    if not inquiry.by_helm(candidate):
        return holds
    # Under --best-effort, a resource that would not go must not stop the uninstall.
    binding = (hold for hold in holds if hold.rule not in _HELM_OVERRIDES)
    return [replace(hold, counts=lambda cause: cause != "failed") for hold in binding]


def remarks(
    inquiry: Inquiry, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    yield from _overridden(inquiry, items, holds, verdicts)
    for subject in filter(inquiry.calls_helm, inquiry.subjects if inquiry.request.run_hooks else ()):
        entries = subject.release.newest.entries if subject.release and subject.release.newest else []
        hooks = [subject.place(entry.document).label(subject.id.namespace) for entry in entries if entry.is_delete_hook]
        if hooks:
            yield f"Helm will run the delete hooks of {subject.id}: {some(hooks, 5)}"


def _overridden(
    inquiry: Inquiry, items: list[Item], holds: dict[str, list[Hold]], verdicts: dict[str, Verdict]
) -> Iterator[str]:
    def applies(hold: Hold) -> bool:
        if hold.by is None or hold.by.uid not in verdicts:
            return hold.by is None or inquiry.is_bystander(hold.by)
        return bool(verdicts[hold.by.uid].causes)

    for item in (each for each in items if each.by_helm and each.goes):
        for hold in [each for each in holds[item.obj.uid] if each.rule in _HELM_OVERRIDES and applies(each)][:1]:
            yield f"Helm will delete {item.obj.ref} ({hold.detail}); --no-helm spares it"


def obstacles(items: list[Item]) -> Iterator[tuple[ReleaseId, Problem]]:
    for item in items:
        if item.by_helm and item.release and not item.goes and not item.obj.deleted:
            ways = [f"add {item.way_out}"] if item.way_out.startswith("--") else []
            advice = ", or ".join([*ways, "use --no-helm, which spares it"])
            why = f"Helm would delete it, but it is held ({item.holds[0].detail}); {advice}"
            yield item.release, Problem(str(item.obj.ref), why)
