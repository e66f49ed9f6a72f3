"""A plan as the table that a tired person decides on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from release_gc.model import kinds
from release_gc.model.outcome import Change
from release_gc.model.plan import Item, Plan, Wave
from release_gc.model.times import format_span
from release_gc.model.wording import count, printable
from release_gc.report.columns import LIKELY, Row, columns
from release_gc.report.console import Style
from release_gc.report.folding import fold, fold_items, shared_reason, the_rest
from release_gc.report.phrases import destroys_data, label, next_step, stands_out, why
from release_gc.report.sections import Section

_MOST_COMMANDS = 3
_HISTORY = (Wave.OLD_HISTORY, Wave.NEWEST_HISTORY)


def table(plan: Plan, section: Section, style: Style, command: str, wide: bool) -> list[str]:
    going = [item for item in section.items if item.goes and not destroys_data(item)]
    data = list(filter(destroys_data, section.items))
    stuck = [item for item in section.items if item.stuck and not item.goes]
    held = [item for item in section.items if not item.stuck and not item.goes]
    extra = ("AGE", "REVISION") if wide else ()

    def rows(items: list[Item]) -> list[Row]:
        return list(_wide_rows(plan, items, section.namespace) if wide else _rows(plan, items, section.namespace))

    missing = [
        (each.ref.label(section.namespace), "declared, but missing from the cluster") for each in section.missing
    ]
    return [
        *columns(("REMOVE", "WHY", "", *extra), rows(going), style, "red"),
        *columns(("REMOVE, AND LOSE DATA", "WHY", "", *extra), rows(data), style, "alarm", loud=True),
        *columns(("HOLD", "WHY", "TO REMOVE IT", *extra), rows(held), style, "green"),
        *columns(("STUCK", "WHY", "TO REMOVE IT", *extra), rows(stuck), style, "yellow"),
        *freeing_commands(section.items, command, wide),
        *columns(("MISSING", "WHY"), missing, style, "yellow"),
    ]


def freeing_commands(items: list[Item], command: str, wide: bool = False) -> list[str]:
    """Never wrapped, so that they can be copied. A namespace's command covers what is in it."""
    ways = {i.obj.ref: i.stuck.way_out for i in items if i.stuck and i.stuck.way_out and not i.stuck.releasable}
    covered = {ref.name for ref in ways if ref.kind == kinds.NAMESPACE and not wide}
    needed = list(dict.fromkeys(way for ref, way in ways.items() if ref.namespace not in covered))
    lines = [printable(f"  {command} {way}") for way in needed[: None if wide else _MOST_COMMANDS]]
    if len(needed) > len(lines):
        lines.append(f"  ... and {len(needed) - len(lines)} more")
    return ["", "To free what is stuck:", *lines] if lines else []


def changes_table(changes: Sequence[Change], style: Style, wide: bool) -> list[str]:
    def likeness(change: Change) -> object:
        return (change.ref[:2], change.detail) if change.ref and not wide else id(change)

    lines = []
    for action in dict.fromkeys(change.action for change in changes):
        rows = []
        for shown, rest in fold((change for change in changes if change.action == action), likeness):
            rows += [(str(change.ref or "the release"), change.detail) for change in shown]
            rows += [(the_rest([change.ref for change in rest if change.ref]), rest[0].detail)] if rest else []
        lines += columns((action.upper(), "WHY"), rows, style, "bold")
    return lines


def _rows(plan: Plan, items: list[Item], namespace: str) -> Iterator[Row]:
    owners = {item.obj.uid: plan.by_uid.get(item.goes_with) for item in items}
    folded = {uid for uid, owner in owners.items() if owner and not stands_out(plan.by_uid[uid], owner)}
    listed = {item.obj.uid for item in items} - folded
    roots = {uid: plan.root_of(plan.by_uid[uid]).obj.uid for uid in folded}
    # An owner in another table, or another release's, cannot speak for what it owns here.
    listed |= {uid for uid, root in roots.items() if root not in listed}
    owned = Counter(root for uid, root in roots.items() if uid not in listed)
    for shown, rest in fold_items(i for i in items if i.obj.uid in listed and i.wave not in _HISTORY):
        for item in shown:
            more = f" (+{owned[item.obj.uid]} that it owns)" if owned[item.obj.uid] else ""
            yield label(item, namespace) + more, why(item), next_step(item)
        if rest:
            more = f" (+{total} that they own)" if (total := sum(owned[item.obj.uid] for item in rest)) else ""
            yield the_rest([item.obj.ref for item in rest]) + more, shared_reason(rest), next_step(rest[0])
    if records := [item for item in items if item.wave in _HISTORY]:
        telling = max(records, key=lambda item: bool(item.doubt))
        yield f"history ({count(len(records), records[0].obj.kind.name)})", why(telling), next_step(telling)


def _wide_rows(plan: Plan, items: list[Item], namespace: str) -> Iterator[Row]:
    for item in items:
        reasons = [LIKELY + item.doubt] if item.doubt else []
        reasons += [f"{hold.rule.name}: {hold.detail}" for hold in item.holds if hold.detail != item.doubt]
        reasons += [f"{reason.rule}: {reason.detail}" for reason in item.evidence]
        reasons += [item.stuck.detail] if item.stuck else []
        age = format_span(plan.now - item.obj.created)
        yield label(item, namespace), "; ".join(reasons), next_step(item), age, str(item.revision or "")
