"""The sentences that the table and the tree share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Missing, Plan, ReleaseSummary
from release_gc.model.times import format_span
from release_gc.model.wording import count, printable


class Section(NamedTuple):
    heading: str
    namespace: str  # the one that labels may leave out
    items: list[Item]
    missing: list[Missing]


def sections(plan: Plan, context: str, namespace: str, show_empty: bool) -> Iterator[Section]:
    """One for each release, and a last one for what belongs to none."""
    items: dict[ReleaseId | None, list[Item]] = {}
    for item in plan.items:
        items.setdefault(item.release, []).append(item)
    for release in plan.releases:
        missing = [each for each in plan.missing if each.release == release.id]
        its_items = items.pop(release.id, [])
        if its_items or missing or show_empty:
            yield Section(printable(_heading(release, plan.now, context)), release.id.namespace, its_items, missing)
    if rest := [item for group in items.values() for item in group]:
        where = f" in {namespace}" if namespace else ""
        yield Section(printable(f"Outside any release{where}, context {context}"), namespace, rest, [])


def why(item: Item) -> str:
    if item.goes:
        return item.evidence[0].detail + (f"; {item.stuck.detail}" if item.stuck else "")
    reasons = [
        f"likely: {item.evidence[0].detail}, but {hold.detail}" if hold.rule.name == "likely" else hold.detail
        for hold in {hold.rule: hold for hold in reversed(item.holds)}.values()
        if not (item.stuck and hold.rule.name == "finalizer") and not (hold.rule.name == "crds" and len(item.holds) > 1)
    ]
    return "; ".join([*([item.stuck.detail] if item.stuck else []), *reversed(reasons)])


def totals(plan: Plan, context: str) -> str:
    """It names the context again, since the heading of a long plan has scrolled away."""
    stuck = sum(bool(item.stuck) and not item.goes for item in plan.items)
    removals = len(plan.removals)
    amounts = {"held": len(plan.items) - removals - stuck, "stuck": stuck, "missing": len(plan.missing)}
    rest = "".join(f", {amount} {state}" for state, amount in amounts.items() if amount)
    return f"{removals} to remove{rest}, in context {context}."


def nothing_found(plan: Plan, context: str, namespace: str, named: bool) -> list[str]:
    where = "" if named else f" in namespace {namespace}" if namespace else " in any namespace"
    lines = [
        f"Nothing to remove{where}{', as far as could be read' if plan.unknown else ''}. "
        f"Looked at {count(len(plan.releases), 'release')} and {plan.looked_at}, context {context}."
    ]
    lacks_history = not plan.releases or any(release.status == "no history" for release in plan.releases)
    if lacks_history and not any(item.stuck for item in plan.items):
        lines.append(
            "A plain `helm uninstall` erases the history, and most evidence with it. To find more, give "
            f"{'' if named else 'NAME and '}the chart's manifests with --from; next time, use --uninstall."
        )
    return lines


def _heading(release: ReleaseSummary, now: float, context: str) -> str:
    state = release.status + (f" {format_span(now - release.changed)} ago" if release.changed else "")
    facts = [state, *([count(release.revisions, "revision")] if release.revisions else [])]
    facts += ["to be uninstalled"] if release.to_uninstall else []
    return f"{release.id.name} in {release.id.namespace} ({', '.join(facts)}), context {context}"
