"""The state of one pass of the planner, which every rule and guard is given."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from release_gc.helm.release import Release, State
from release_gc.model.kinds import CRD, NAMESPACE, POD, Kind
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.findings import Candidate, Finding
from release_gc.plan.request import Request
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind, View

F = TypeVar("F", bound=Callable[..., Any])
_LIST_LAG = 2  # lists are not taken at one instant, so a very young object's owner may be missing from them


class Planning:
    def __init__(self, view: View, request: Request, releases: list[ScopedRelease]) -> None:
        self.view, self.request, self.releases = view, request, releases
        self.candidates: dict[str, Candidate] = {}
        self.memo: dict[Any, Any] = {}
        self._found: dict[ScopedRelease, dict[str, Obj]] = defaultdict(dict)
        self._ending = {release.id for release in releases if not release.installed}

    def add(self, finding: Finding) -> bool:
        """Record a finding, in place of the same rule's earlier one. True if it is new."""
        if finding.obj.uid not in self.candidates:
            self.candidates[finding.obj.uid] = Candidate(finding.obj)
        findings = self.candidates[finding.obj.uid].findings
        if finding.release:
            self._found[finding.release][finding.obj.uid] = finding.obj
        for index, earlier in enumerate(findings):
            if (earlier.rule, earlier.release) == (finding.rule, finding.release):
                findings[index] = finding
                return False
        findings.append(finding)
        return True

    def found(self, release: ScopedRelease, *kinds: Kind) -> list[Obj]:
        return sorted((obj for obj in self._found[release].values() if obj.kind in kinds), key=lambda obj: obj.ref)

    def is_ending(self, release_id: ReleaseId) -> bool:
        release = self.view.history.releases.get(release_id)
        return release_id in self._ending or (release is not None and release.state is State.UNINSTALLED)

    def living_releases(self) -> list[Release]:
        return [release for key, release in sorted(self.view.history.releases.items()) if not self.is_ending(key)]

    def by_helm(self, candidate: Candidate) -> bool:
        return any(self.calls_helm(release) for release in candidate.releases if candidate.obj.ref in release.doomed)

    def calls_helm(self, release: ScopedRelease) -> bool:
        at_home = release.stored is not None and release.stored.is_stored_at_home
        return self.request.use_helm and release.to_uninstall and at_home

    def may_go(self, candidate: Candidate) -> bool:
        """False for a namespace or a CRD that its class holds anyway, which spares reading the whole cluster."""
        needs = {NAMESPACE: "namespace", CRD: "crds"}.get(candidate.obj.kind)
        return needs is None or needs in self.request.include or candidate.in_manifest or bool(candidate.obj.deleted)

    def is_garbage(self, obj: Obj, depth: int = 0) -> bool:
        """Kubernetes is removing it by itself: a Pod that is ending, or something whose owners are all gone."""
        if obj.kind == POD and obj.deleted:
            return True
        if not obj.owners or obj.created > self.view.now - _LIST_LAG or depth > 8:
            return False
        try:
            return all(self.is_garbage(owner, depth + 1) for owner in self.view.living_owners(obj))
        except Blind:
            return False

    def is_bystander(self, obj: Obj) -> bool:
        return obj.uid not in self.candidates and not self.is_garbage(obj)


def once_per_pass(compute: F) -> F:
    """Remember a function of (planning, hashable arguments) for the rest of the pass."""

    @wraps(compute)
    def remembered(planning: Planning, *arguments: Any) -> Any:
        key = (compute, *arguments)
        if key not in planning.memo:
            planning.memo[key] = compute(planning, *arguments)
        return planning.memo[key]

    return cast(F, remembered)
