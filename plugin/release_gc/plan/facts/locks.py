"""Reads a lock's holder as the name of a Pod, and a Pod's name as that of its workload.

A lock is a Lease, or a ConfigMap or Endpoints with an annotation that names its leader.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import NamedTuple

from release_gc.model import kinds
from release_gc.model.fields import Json, mapping, number, text
from release_gc.model.objects import Obj, Ref
from release_gc.model.times import parse_time
from release_gc.plan.facts.partial_views import in_sight
from release_gc.plan.planning import Planning, once_per_pass

_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"  # the alphabet of Kubernetes' hashes and random suffixes
LONGEST_PREFIX = 58
# What a program may append to its Pod's name. After a hyphen it must not look like more of a generated name.
_ADDITION = r"(?=$|[_./@:]|-[a-z]*[aeiou]|-[0-9a-f]{8}-[0-9a-f]{4}-)"


class Lock(NamedTuple):
    holder: str
    renewed: float
    duration: int
    is_timed: bool  # otherwise it names a leader and no more, so nothing shows that it has lapsed

    @staticmethod
    def of(record: Json) -> Lock:
        renewed = parse_time(text(record, "renewTime") or text(record, "acquireTime"))
        return Lock(text(record, "holderIdentity"), renewed, number(record, "leaseDurationSeconds"), True)

    def has_lapsed(self, now: float) -> bool:
        return self.is_timed and (not self.holder or self.renewed + self.duration < now)

    def is_being_renewed(self, now: float) -> bool:
        return self.is_timed and not self.has_lapsed(now)


def lock_in(planning: Planning, obj: Obj) -> Lock | None:
    if obj.kind == kinds.LEASE:
        body = planning.clues.body(obj)
        return Lock.of(mapping(body, "spec")) if body else None
    for key, value in obj.annotations.items() if obj.kind in (kinds.CONFIG_MAP, kinds.ENDPOINTS) else ():
        if key.rpartition("/")[2] == "leader":
            try:
                record = json.loads(value)
            except (ValueError, RecursionError):
                record = None
            return Lock.of(record) if "holderIdentity" in mapping(record) else Lock(value, 0, 0, False)
    return None


@once_per_pass
def locks(planning: Planning) -> list[tuple[Obj, Lock]]:
    """Each node has a Lease of its own, and those are never a release's."""
    objects = (obj for kind in (kinds.LEASE, kinds.CONFIG_MAP, kinds.ENDPOINTS) for obj in planning.clues.objects(kind))
    suspects = (obj for obj in objects if obj.annotations or obj.ref.kind == kinds.LEASE)
    return [(obj, lock) for obj in suspects if obj.namespace != "kube-node-lease" and (lock := lock_in(planning, obj))]


def beginnings(holder: str) -> list[str]:
    """Each name, cut as Kubernetes cuts a prefix, that a Pod or a workload in this holder could have."""
    ends = (match.start() for match in re.finditer(r"[-_./@:]|$", holder[:512]))
    return list(dict.fromkeys([*(holder[:end] for end in ends), holder[:LONGEST_PREFIX]]))


def pod_named_in(holder: str, workload: Ref) -> str:
    """The Pod of this workload that the holder names, if it does."""
    stem = workload.name if workload.kind in (kinds.POD, kinds.STATEFUL_SET) else f"{workload.name}-"[:LONGEST_PREFIX]
    if not workload.name or not holder.startswith(stem):
        return ""
    match = re.match(_rest_of_a_pod(workload), holder[len(stem) :])
    return stem + match[0] if match else ""


def pods_holding(planning: Planning, holder: str) -> list[Obj]:
    """Pods in any namespace whose name the holder starts with."""
    return [obj for obj in _named_like(planning, holder) if obj.kind == kinds.POD and obj.name in beginnings(holder)]


def could_hold(planning: Planning, holder: str) -> list[Obj]:
    """Workloads in any namespace that give their Pods such names."""
    return [obj for obj in _named_like(planning, holder) if obj.kind != kinds.POD and pod_named_in(holder, obj.ref)]


def _named_like(planning: Planning, holder: str) -> list[Obj]:
    names = dict.fromkeys(name[:LONGEST_PREFIX] for name in beginnings(holder))
    return sorted(obj for name in names for obj in _workloads_by_name(planning).get(name, ()))


@once_per_pass
def _workloads_by_name(planning: Planning) -> dict[str, list[Obj]]:
    found = defaultdict(list)
    for obj in (obj for kind in kinds.WORKLOADS for obj in in_sight(planning, kind)):
        found[obj.name[:LONGEST_PREFIX]].append(obj)
    return found


def _rest_of_a_pod(workload: Ref) -> str:
    if workload.kind == kinds.POD:
        return "(?=$|_)"
    if workload.kind == kinds.STATEFUL_SET:
        return rf"-\d+{_ADDITION}"
    middle = {kinds.CRON_JOB: r"\d+-", kinds.JOB: r"(?:\d+-)?", kinds.DEPLOYMENT: f"{_GENERATED}{{6,10}}-"}
    between = middle.get(workload.kind, "")
    room = max(LONGEST_PREFIX - len(workload.name) - 1, 0)
    if between and room <= 10:  # the cut may fall inside the hash or the timestamp
        between = f"(?:{between}|[a-z0-9]{{{room}}})"
    return f"{between}{_GENERATED}{{5}}{_ADDITION}"
