"""A plan as a tree: the release, its leftovers, and what each of them owns."""

from __future__ import annotations

from typing import NamedTuple

from release_gc.model.plan import Item
from release_gc.model.wording import printable
from release_gc.plan.order import family_trees
from release_gc.report.columns import wrap
from release_gc.report.console import Style
from release_gc.report.folding import fold_items, shared_reason, the_rest
from release_gc.report.phrases import Section, why

_COLOURS = {"remove": "red", "hold": "green", "stuck": "yellow", "missing": "yellow"}
_NARROWEST_REASON = 20


class _Node(NamedTuple):
    label: str
    verdict: str
    reason: str
    uid: str | None = None


def tree(section: Section, style: Style) -> list[str]:
    parents = family_trees({item.obj.uid: item.obj for item in section.items})
    children: dict[str | None, list[Item]] = {}
    for item in section.items:
        children.setdefault(parents.get(item.obj.uid, ""), []).append(item)

    def branches(nodes: list[_Node], indent: str) -> list[tuple[_Node, str, bool]]:
        return [(node, indent, node is nodes[-1]) for node in reversed(nodes)]

    missing = [_Node(each.ref.label(section.namespace), "missing", "it is declared") for each in section.missing]
    lines, pending = [], branches(_nodes(children.get("", []), section.namespace) + missing, "")
    while pending:
        node, indent, is_last = pending.pop()
        inner = indent + ("    " if is_last else "│   ")
        lines += _lines(node, indent + ("└── " if is_last else "├── "), inner, style)
        pending += branches(_nodes(children.get(node.uid, []), section.namespace), inner)
    return lines


def _nodes(items: list[Item], namespace: str) -> list[_Node]:
    def node(item: Item, label: str, reason: str, uid: str | None) -> _Node:
        verdict = "remove" if item.goes else "stuck" if item.stuck else "hold"
        return _Node(label, verdict, reason + (f" ({item.way_out})" if item.way_out else ""), uid)

    nodes = []
    for shown, rest in fold_items(items):
        nodes += [node(item, item.obj.ref.label(namespace), why(item), item.obj.uid) for item in shown]
        nodes += [node(rest[0], the_rest([item.obj.ref for item in rest]), shared_reason(rest), None)] if rest else []
    return nodes


def _lines(node: _Node, branch: str, inner: str, style: Style) -> list[str]:
    """The reason stands beside the object, or under it where that does not fit."""
    head, reason = branch + printable(node.label), printable(f"{node.verdict}: {node.reason}")
    painted = style.paint(node.verdict, _COLOURS[node.verdict])
    if not style.width or len(f"{head}  {reason}") <= style.width:
        return [f"{head}  {reason.replace(node.verdict, painted, 1)}"]
    first, *more = wrap(reason, max(style.width, len(inner) + _NARROWEST_REASON), inner + "  ")
    return [head, first.replace(node.verdict, painted, 1), *more]
