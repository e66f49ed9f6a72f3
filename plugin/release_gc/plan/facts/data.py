"""Which claims an object is the key to, or the state of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from release_gc.model import kinds
from release_gc.model.fields import Json
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.claims import claims_of, live_sets
from release_gc.plan.facts.profile import workloads_of
from release_gc.plan.facts.rbac import live_workloads
from release_gc.plan.facts.references import Reference
from release_gc.plan.facts.system import is_stamped
from release_gc.plan.facts.users import references_of
from release_gc.plan.findings import Candidate
from release_gc.plan.planning import Planning, once_per_pass


class Tie(NamedTuple):
    claim: Obj
    detail: str
    is_binding: bool  # --include data does not lift it while the claim stays


class _Storage(NamedTuple):
    by_workload: dict[Ref, list[Obj]]
    by_secret: dict[str, list[Obj]]
    mounted: set[str]


def ties_of(planning: Planning, candidate: Candidate) -> Iterator[Tie]:
    obj = candidate.obj
    writers = [ref for finding in candidate.findings for ref in finding.writers]
    if candidate.is_history or not (writers or obj.kind == kinds.SECRET):
        return
    storage = _storage(planning, obj.namespace)
    read_by = storage.by_secret.get(obj.name, []) if obj.kind == kinds.SECRET else []
    for claim in (*read_by, *(claim for ref in writers for claim in storage.by_workload.get(ref, ()))):
        # One that only has a StatefulSet's kind of name is no more than a reason to ask.
        is_its = claim.uid in planning.candidates or claim.uid in storage.mounted or is_stamped(planning, claim)
        yield Tie(claim, f"the data on {claim.ref.label(obj.namespace)} needs it", is_its)
    unexplained = _unexplained(planning, obj.namespace) if obj.kind == kinds.SECRET else []
    for claim in (*unexplained, *_of_later_revisions(candidate, storage)):
        is_excluded = any(each.fits(claim.ref, planning.view.catalog) for each in planning.request.exclude)
        detail = f"it may be the key to {claim.ref.label(obj.namespace)}, whose workload is not known"
        yield Tie(claim, detail, is_excluded or claim.uid in planning.candidates)


def _of_later_revisions(candidate: Candidate, storage: _Storage) -> Iterator[Obj]:
    """Helm wrote a Secret that the memory does not know, so the memory is behind on what its workloads read."""
    obj = candidate.obj
    for release in (each for each in candidate.releases if each.memory and not each.stored):
        is_helms = release.has_marked(obj) or release.wrote_hook(obj)
        if obj.kind == kinds.SECRET and is_helms and obj.ref not in release.dropped_by_ref:
            yield from (claim for claims in storage.by_workload.values() for claim in claims)


@once_per_pass
def _storage(planning: Planning, namespace: str) -> _Storage:
    """Of the workloads that the releases in scope had there."""
    storage = _Storage(defaultdict(list), defaultdict(list), set())
    releases = planning.releases.values() if planning.view.objects(kinds.CLAIM, namespace) else ()
    for release in (each for each in releases if namespace in each.namespaces):
        for ref, body, _ in (each for each in workloads_of(planning, release) if each.ref.namespace == namespace):
            used = references_of(planning.view, ref, body)
            mounted = _mounted(planning, namespace, used)
            storage.mounted.update(claim.uid for claim in mounted)
            claims = [*mounted, *claims_of(planning, ref, body)]
            storage.by_workload[ref] += claims
            for name in {each.name for each in used if each.namespace == namespace and each.may_be(kinds.SECRET)}:
                storage.by_secret[name] += claims
    return storage


@once_per_pass
def _unexplained(planning: Planning, namespace: str) -> list[Obj]:
    """Unused claims whose workload no manifest at hand shows."""
    known = {claim.uid for claims in _storage(planning, namespace).by_workload.values() for claim in claims}
    claims = [each for each in planning.view.objects(kinds.CLAIM, namespace) if each.uid not in known]
    claims = [each for each in claims if each.marks not in planning.view.history.releases and not each.deleted]
    claims = [each for each in claims if not any(map(planning.is_bystander, live_sets(planning, each)))]
    workloads: list[tuple[Obj, Json]] = live_workloads(planning) if claims else []
    for obj, body in (each for each in workloads if each[0].namespace == namespace and planning.is_bystander(each[0])):
        known.update(claim.uid for claim in _mounted(planning, namespace, references_of(planning.view, obj.ref, body)))
    return sorted(each for each in claims if each.uid not in known)


def _mounted(planning: Planning, namespace: str, used: set[Reference]) -> list[Obj]:
    names = sorted({each.name for each in used if each.kind == "claim"})
    return [claim for name in names if (claim := planning.view.find(Ref(kinds.CLAIM, namespace, name)))]
