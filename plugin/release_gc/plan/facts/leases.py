"""Reads a Lease's holder as the name of a Pod, and a Pod's name as that of its workload."""

from __future__ import annotations

import re

from release_gc.model import kinds
from release_gc.model.fields import Json, number, text
from release_gc.model.objects import Obj, Ref
from release_gc.model.times import parse_time
from release_gc.plan.planning import Planning, once_per_pass

_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"  # the alphabet of Kubernetes' hashes and random suffixes
_LONGEST_PREFIX = 58
# What a program may append to its Pod's name. After a hyphen it must not look like more of a generated name.
_ADDITION = r"(?=$|[_./@:]|-[a-z]*[aeiou]|-[0-9a-f]{8}-[0-9a-f]{4}-)"


def holder_of(body: Json) -> str:
    return text(body, "spec", "holderIdentity")


def last_renewed(body: Json) -> float:
    return parse_time(text(body, "spec", "renewTime") or text(body, "spec", "acquireTime"))


def has_lapsed(body: Json, now: float) -> bool:
    return not holder_of(body) or last_renewed(body) + number(body, "spec", "leaseDurationSeconds") < now


def pod_named_in(holder: str, workload: Ref) -> str:
    """The Pod of this workload that the holder names, if it does."""
    if not workload.name or not holder.startswith(workload.name[:_LONGEST_PREFIX]):
        return ""
    match = re.match(_pod_pattern(workload), holder)
    return match[0] if match else ""


def pods_holding(planning: Planning, holder: str) -> list[Obj]:
    """Pods in any namespace whose name the holder starts with."""
    ends = [match.start() for match in re.finditer(r"[-_./@:]|$", holder[:512])]
    return [pod for end in ends for pod in _pods_by_name(planning).get(holder[:end], ())]


@once_per_pass
def _pods_by_name(planning: Planning) -> dict[str, list[Obj]]:
    pods: dict[str, list[Obj]] = {}
    for pod in planning.view.seen(kinds.POD):
        pods.setdefault(pod.name, []).append(pod)
    return pods


def _pod_pattern(workload: Ref) -> str:
    prefix = f"{workload.name}-"
    if workload.kind == kinds.POD:
        return re.escape(workload.name) + "(?=$|_)"
    if workload.kind == kinds.STATEFUL_SET:
        return rf"{re.escape(prefix)}\d+{_ADDITION}"
    middle = {kinds.CRON_JOB: r"\d+-", kinds.JOB: r"(?:\d+-)?", kinds.DEPLOYMENT: f"{_GENERATED}{{6,10}}-"}
    between = middle.get(workload.kind, "")
    room = max(_LONGEST_PREFIX - len(prefix), 0)
    if between and room <= 10:  # the cut may fall inside the hash or the timestamp
        between = f"(?:{between}|[a-z0-9]{{{room}}})"
    return f"{re.escape(prefix[:_LONGEST_PREFIX])}{between}{_GENERATED}{{5}}{_ADDITION}"
