"""A plan as a tree: the release, its leftovers, and what each of them owns."""

from __future__ import annotations

from release_gc.model.plan import Item
from release_gc.model.wording import printable
from release_gc.plan.order import family_trees
from release_gc.report.console import Style
from release_gc.report.phrases import Section, why


def tree(section: Section, style: Style) -> list[str]:
    parents = family_trees({item.obj.uid: item.obj for item in section.items})
    children: dict[str, list[Item]] = {}
    for item in section.items:
        children.setdefault(parents.get(item.obj.uid, ""), []).append(item)

    def branches(parent: str, indent: str) -> list[tuple[Item, str, bool]]:
        siblings = children.get(parent, [])
        return [(item, indent, item is siblings[-1]) for item in reversed(siblings)]

    lines, pending = [], branches("", "")
    while pending:
        item, indent, is_last = pending.pop()
        verdict = style.paint("remove", "red") if item.goes else style.paint("stuck" if item.stuck else "hold", "green")
        reason = printable(why(item) + (f" ({item.way_out})" if item.way_out else ""))
        label = printable(item.obj.ref.label(section.namespace))
        lines.append(f"{indent}{'└── ' if is_last else '├── '}{label}  {verdict}: {reason}")
        pending += branches(item.obj.uid, indent + ("    " if is_last else "│   "))
    return lines + [printable(f"    {each.ref.label(section.namespace)}  missing") for each in section.missing]
