"""Shortens long runs of objects that are alike to their first few and a count."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import TypeVar

from release_gc.model.objects import Ref
from release_gc.model.plan import Item
from release_gc.model.wording import plural
from release_gc.report.columns import LIKELY
from release_gc.report.phrases import destroys_data, why

_LONGEST_RUN = 8
_SHOWN_OF_A_RUN = 3
T = TypeVar("T")


def fold(entries: Iterable[T], likeness: Callable[[T], object]) -> Iterator[tuple[list[T], list[T]]]:
    """Each run, in the order of its first entry: what to show of it, and the rest."""
    runs: dict[object, list[T]] = {}
    for entry in entries:
        runs.setdefault(likeness(entry), []).append(entry)
    for run in runs.values():
        shown = len(run) if len(run) <= _LONGEST_RUN else _SHOWN_OF_A_RUN
        yield run[:shown], run[shown:]


def fold_items(items: Iterable[Item], pinned: Container[str] = ()) -> Iterator[tuple[list[Item], list[Item]]]:
    """Another namespace or another rule always gets a line, since that is where a surprise would hide."""

    def likeness(item: Item) -> object:
        if destroys_data(item) or item.obj.uid in pinned:
            return item.obj.uid
        rules = tuple(hold.rule for hold in item.holds) or item.evidence[0].rule
        return item.obj.kind, item.obj.namespace, item.way_out, bool(item.stuck), bool(item.doubt), rules

    return fold(sorted(items, key=lambda item: (item.wave, item.obj.ref[:2], _counting(item.obj.name))), likeness)


def the_rest(refs: list[Ref]) -> str:
    return f"... and {len(refs)} more {plural(refs[0].label().partition('/')[0])}"


def shared_reason(items: list[Item]) -> str:
    reasons = set(map(why, items))
    return reasons.pop() if len(reasons) == 1 else f"{LIKELY if items[0].doubt else ''}for reasons like those above"


def _counting(name: str) -> str:
    """Sorts data-2 before data-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name)
