"""Ties claims to the StatefulSets and the resources that they are named after."""

from __future__ import annotations

import re
from collections import defaultdict

from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.system import is_stamped
from release_gc.plan.planning import Planning, once_per_pass

_STAMPED_NAME = re.compile(r"(.+-.+)-(0|[1-9][0-9]*)")


def ordinal_of(claim: str, workload: Ref, body: Json) -> int | None:
    """The ordinal for which this StatefulSet would give a claim that name."""
    match = _STAMPED_NAME.fullmatch(claim)
    templates = mappings(body, "spec", "volumeClaimTemplates") if workload.kind == kinds.STATEFUL_SET else ()
    named = match and any(match[1] == f"{text(each, 'metadata', 'name')}-{workload.name}" for each in templates)
    return int(match[2]) if match and named else None


def possible_sets(claim: str) -> list[str]:
    """The names that the StatefulSet of a claim with this name could have."""
    match = _STAMPED_NAME.fullmatch(claim)
    words = match[1].split("-") if match else []
    return ["-".join(words[start:]) for start in range(1, len(words))]


def live_sets(planning: Planning, claim: Obj) -> list[Obj]:
    """Those that have been seen and, by their name alone, could use the claim."""
    refs = (Ref(kinds.STATEFUL_SET, claim.namespace, name) for name in possible_sets(claim.name))
    return [planning.view.by_ref[ref] for ref in refs if ref in planning.view.by_ref]


def is_left_by_a_set(planning: Planning, obj: Obj) -> bool:
    """A claim that Kubernetes stamped out for a StatefulSet which is gone or going."""
    if obj.kind != kinds.CLAIM or not possible_sets(obj.name) or not is_stamped(planning, obj):
        return False
    return not any(map(planning.is_bystander, (*live_sets(planning, obj), *planning.lineage(obj)[1:])))


def claims_of(planning: Planning, workload: Ref, body: Json) -> list[Obj]:
    """The live claims whose names this StatefulSet would give."""
    claims = _by_set(planning, workload.namespace).get(workload.name, ()) if workload.kind == kinds.STATEFUL_SET else ()
    return [claim for claim in claims if ordinal_of(claim.name, workload, body) is not None]


def parts_of(name: str) -> set[str]:
    """Every name that stands in this one, as whole words."""
    starts = [0, *(match.end() for match in re.finditer(r"[-.:]", name))]
    ends = [*(start - 1 for start in starts[1:]), len(name)]
    return {name[start:end] for start in starts[:16] for end in ends if start < end}


@once_per_pass
def _by_set(planning: Planning, namespace: str) -> dict[str, list[Obj]]:
    found = defaultdict(list)
    for claim in sorted(planning.clues.objects(kinds.CLAIM, namespace)):
        for name in possible_sets(claim.name):
            found[name].append(claim)
    return found
