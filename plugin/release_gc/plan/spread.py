"""Spreads holds over the dependency graph. This is the only place where one object's fate decides another's."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from release_gc.model.hold_rules import HoldRule
from release_gc.model.objects import Obj
from release_gc.plan.findings import Hold
from release_gc.plan.planning import Planning


@dataclass
class Verdict:
    holds: list[Hold] = field(default_factory=list)  # those that apply
    causes: set[HoldRule] = field(default_factory=set)  # the classes and guards at the root of them


def spread(planning: Planning, holds: Mapping[str, list[Hold]]) -> dict[str, Verdict]:
    """`holds` has every candidate's UID, in an order that does not depend on the cluster's."""
    verdicts = {uid: Verdict() for uid in holds}
    edges: dict[str, list[tuple[str, Hold]]] = defaultdict(list)
    for uid, its_holds in holds.items():
        for hold in (each for each in its_holds if each.rule.name not in planning.request.include):
            if hold.by and hold.by.uid in verdicts:
                edges[hold.by.uid].append((uid, hold))
            elif hold.by is None or not planning.is_garbage(hold.by):
                verdicts[uid].holds.append(hold)
                verdicts[uid].causes.add(hold.rule)
    direct = {uid: frozenset(verdict.causes) for uid, verdict in verdicts.items()}
    changed = deque(uid for uid in verdicts if direct[uid])
    while changed:
        source = changed.popleft()
        for uid, hold in edges[source]:
            causes = set(filter(hold.counts, direct[source] if hold.direct_only else verdicts[source].causes))
            if causes and hold.rule.is_class:  # that class's flag lifts it, whatever holds the source
                causes = {hold.rule}
            # A hold is shown only if it adds a cause, so that no explanation runs in a circle.
            if not causes <= verdicts[uid].causes:
                verdicts[uid].causes |= causes
                verdicts[uid].holds.append(hold)
                changed.append(uid)
    return verdicts


def stays(planning: Planning, obj: Obj, verdicts: Mapping[str, Verdict]) -> bool:
    return bool(verdicts[obj.uid].causes) if obj.uid in verdicts else not planning.is_garbage(obj)
