"""A plan as the table that a tired person decides on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from release_gc.model import kinds
from release_gc.model.outcome import Change
from release_gc.model.plan import Item, Plan, Wave
from release_gc.model.times import format_span
from release_gc.model.wording import count, printable
from release_gc.report.columns import columns
from release_gc.report.console import Style
from release_gc.report.phrases import Section, why

_LONGEST_RUN = 8
_SHOWN_OF_A_RUN = 3
Row = Sequence[str]


def table(plan: Plan, section: Section, style: Style, command: str, wide: bool) -> list[str]:
    going = [item for item in section.items if item.goes]
    stuck = [item for item in section.items if item.stuck and not item.goes]
    held = [item for item in section.items if not item.stuck and not item.goes]
    extra = ("AGE", "REVISION") if wide else ()

    def rows(items: list[Item]) -> list[Row]:
        return list(_wide_rows(plan, items, section.namespace) if wide else _rows(plan, items, section.namespace))

    missing = [
        (each.ref.label(section.namespace), "declared, but missing from the cluster") for each in section.missing
    ]
    ways = [item.stuck.way_out for item in section.items if item.stuck and not item.stuck.releasable]
    commands = [printable(f"  {command} {way}") for way in dict.fromkeys(filter(None, reversed(ways)))]
    return [
        *columns(("REMOVE", "WHY", "", *extra), rows(going), style, "red"),
        *columns(("HOLD", "WHY", "TO REMOVE IT", *extra), rows(held), style, "green"),
        *columns(("STUCK", "WHY", "TO REMOVE IT", *extra), rows(stuck), style, "yellow"),
        *(["", "To free what is stuck:", *commands[: None if wide else _LONGEST_RUN]] if commands else []),
        *columns(("MISSING", "WHY"), missing, style, "yellow"),
    ]


def changes_table(changes: Sequence[Change], style: Style) -> list[str]:
    lines = []
    for action in dict.fromkeys(change.action for change in changes):
        rows = [(str(each.ref or "the release"), each.detail) for each in changes if each.action == action]
        lines += columns((action.upper(), "WHY"), rows, style, "bold")
    return lines


def _rows(plan: Plan, items: list[Item], namespace: str) -> Iterator[Row]:
    # Data has a line of its own even where its owner takes it along.
    folded = {item.obj.uid for item in items if item.goes_with in plan.by_uid and not _stands_out(item)}
    owned = Counter(plan.root_of(item).obj.uid for item in items if item.obj.uid in folded)
    shown = [item for item in items if item.obj.uid not in folded and item.wave < Wave.OLD_HISTORY]

    def row(item: Item) -> Row:
        more = f" (+{owned[item.obj.uid]} that it owns)" if owned[item.obj.uid] else ""
        return item.obj.ref.label(namespace) + more, why(item), item.way_out

    for _, of_one_kind in groupby(shown, key=lambda item: item.obj.kind):
        for _, alike in groupby(sorted(of_one_kind, key=_likeness), key=_likeness):
            run = list(alike)
            yield from map(row, run if len(run) <= _LONGEST_RUN else run[:_SHOWN_OF_A_RUN])
            if len(run) > _LONGEST_RUN:
                rest = run[_SHOWN_OF_A_RUN:]
                reason = why(rest[0]) if len(set(map(why, rest))) == 1 else "reasons of the same kind"
                yield f"... and {len(rest)} more {rest[0].obj.kind.name}", f"{reason} (see -o wide)", rest[0].way_out
    if records := [item for item in items if item.wave >= Wave.OLD_HISTORY]:
        yield f"history ({count(len(records), records[0].obj.kind.name)})", why(records[0]), records[0].way_out


def _stands_out(item: Item) -> bool:
    return bool(item.stuck) or (item.goes and item.obj.kind in kinds.STORED_DATA)


def _likeness(item: Item) -> tuple[str, ...]:
    return item.way_out, *(reason.rule for reason in item.holds or item.evidence[:1])


def _wide_rows(plan: Plan, items: list[Item], namespace: str) -> Iterator[Row]:
    for item in items:
        reasons = [f"{reason.rule}: {reason.detail}" for reason in (*item.holds, *item.evidence)]
        reasons += [item.stuck.detail] if item.stuck else []
        age = format_span(plan.now - item.obj.created)
        yield item.obj.ref.label(namespace), "; ".join(reasons), item.way_out, age, str(item.revision or "")
