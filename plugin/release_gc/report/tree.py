"""A plan as a tree: the release, its leftovers, and what each of them owns."""

from __future__ import annotations

from typing import NamedTuple

from release_gc.model.plan import Item
from release_gc.model.wording import printable
from release_gc.plan.order import family_trees
from release_gc.report.columns import wrap
from release_gc.report.console import Style
from release_gc.report.folding import fold_items, shared_reason, the_rest
from release_gc.report.phrases import LOSES_DATA, label, next_step, stands_out, verdict, why
from release_gc.report.sections import Section

_COLOURS = {"remove": "red", "hold": "green", "stuck": "yellow", "missing": "yellow"}
_NARROWEST_REASON = 20
_DEEPEST_INDENT = 24  # below that, a reason still names the owner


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
    pinned = _above_what_stands_out(section.items, parents)

    def nodes_under(uid: str | None) -> list[_Node]:
        return _nodes(children.get(uid, []), section.namespace, pinned)

    def branches(nodes: list[_Node], indent: str) -> list[tuple[_Node, str, bool]]:
        return [(node, indent, node is nodes[-1]) for node in reversed(nodes)]

    missing = [_Node(each.ref.label(section.namespace), "missing", "it is declared") for each in section.missing]
    lines, pending = [], branches(nodes_under("") + missing, "")
    while pending:
        node, indent, is_last = pending.pop()
        inner = indent + ("    " if is_last else "│   ")
        lines += _lines(node, indent + ("└── " if is_last else "├── "), inner, style)
        pending += branches(nodes_under(node.uid), inner[:_DEEPEST_INDENT])
    return lines


def _above_what_stands_out(items: list[Item], parents: dict[str, str]) -> set[str]:
    """The owners that may not be folded away."""
    by_uid = {item.obj.uid: item for item in items}
    pinned: set[str] = set()
    for uid, parent in parents.items():
        while parent and parent not in pinned and stands_out(by_uid[uid], by_uid[parents[uid]]):
            pinned.add(parent)
            parent = parents.get(parent, "")
    return pinned


def _nodes(items: list[Item], namespace: str, pinned: set[str]) -> list[_Node]:
    def node(item: Item, text: str, reason: str, uid: str | None) -> _Node:
        step = next_step(item)
        return _Node(text, verdict(item), reason + (f" ({step})" if step else ""), uid)

    nodes = []
    for shown, rest in fold_items(items, pinned):
        nodes += [node(item, label(item, namespace), why(item), item.obj.uid) for item in shown]
        nodes += [node(rest[0], the_rest([item.obj.ref for item in rest]), shared_reason(rest), None)] if rest else []
    return nodes


def _lines(node: _Node, branch: str, inner: str, style: Style) -> list[str]:
    """The reason stands beside the object, or under it where that does not fit."""
    is_loud = node.label.startswith(LOSES_DATA)
    name, word = printable(node.label), "REMOVE, AND LOSE DATA" if is_loud else node.verdict
    reason = printable(f"{word}: {node.reason}")
    head = branch + (style.paint(name, "alarm") if is_loud else name)
    painted = style.paint(word, "alarm" if is_loud else _COLOURS[word])
    if len(f"{branch}{name}  {reason}") <= style.width:
        return [f"{head}  {reason.replace(word, painted, 1)}"]
    first, *more = wrap(reason, max(style.width, len(inner) + _NARROWEST_REASON), inner + "  ")
    return [head, first.replace(word, painted, 1), *more]
