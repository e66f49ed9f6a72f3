"""The state of one pass of the planner, which every rule and guard is given."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

from release_gc.helm.release import Release, State
from release_gc.model.kinds import CRD, NAMESPACE, POD, Kind
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.clues import Clues
from release_gc.plan.findings import Candidate, Finding
from release_gc.plan.request import Request
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind, View

F = TypeVar("F", bound=Callable[..., Any])
_LIST_LAG = 2  # lists are not taken at one instant, so a very young object's owner may be missing from them


def once_per_pass(compute: F) -> F:
    """Remember a function of (planning, hashable arguments) for the rest of the pass."""

    @wraps(compute)
    def remembered(planning: Planning, *arguments: Any) -> Any:
        key = (compute, *arguments)
        if key not in planning.memo:
            planning.memo[key] = compute(planning, *arguments)
        return planning.memo[key]

    return cast(F, remembered)


class Planning:
    def __init__(self, view: View, request: Request) -> None:
        self.view, self.request = view, request
        # Lenient only while evidence is sought. A guard that reads through it meets Blind, as on the view itself.
        self.clues: Clues | View = view
        self.releases: dict[ReleaseId, ScopedRelease] = {}
        self.candidates: dict[str, Candidate] = {}
        self.memo: dict[Any, Any] = {}
        self._found: dict[ScopedRelease, dict[str, Obj]] = defaultdict(dict)

    @contextmanager
    def seeking_evidence(self) -> Iterator[None]:
        self.clues = Clues(self.view)
        yield
        self.clues = self.view
        self.memo.clear()

    def add(self, finding: Finding) -> bool:
        """Record a finding, in place of the same rule's earlier one. True if it is new."""
        if finding.obj.uid not in self.candidates:
            self.candidates[finding.obj.uid] = Candidate(finding.obj)
        findings = self.candidates[finding.obj.uid].findings
        if finding.release:
            self._found[finding.release][finding.obj.uid] = finding.obj
        for index, earlier in enumerate(findings):
            if earlier.rule is finding.rule and earlier.release is finding.release:
                findings[index] = finding
                return False
        findings.append(finding)
        return True

    def found(self, release: ScopedRelease, *kinds: Kind) -> list[Obj]:
        """With no kinds, of every kind."""
        found = (obj for obj in self._found[release].values() if not kinds or obj.kind in kinds)
        return sorted(found, key=lambda obj: obj.ref)

    @property
    def departed(self) -> list[ScopedRelease]:
        """Those in scope that have ended, or that this run ends."""
        return [release for release in self.releases.values() if not release.installed]

    def is_ending(self, release_id: ReleaseId) -> bool:
        if release_id in self.releases:
            return not self.releases[release_id].installed
        release = self.view.history.releases.get(release_id)
        return release is not None and release.state is State.UNINSTALLED

    @once_per_pass
    def living_releases(self) -> list[Release]:
        """Those whose stored revisions still speak for them. An upgrade's target speaks for its own release."""
        upgraded = self.request.names if self.request.target else ()
        stored = sorted(self.view.history.releases.items())
        return [release for key, release in stored if not self.is_ending(key) and key not in upgraded]

    def by_helm(self, candidate: Candidate) -> bool:
        return any(self.calls_helm(release) for release in candidate.releases if candidate.obj.ref in release.doomed)

    def calls_helm(self, release: ScopedRelease) -> bool:
        at_home = release.stored is not None and release.stored.is_stored_at_home
        return bool(self.request.target) or (self.request.use_helm and release.to_uninstall and at_home)

    def may_go(self, candidate: Candidate) -> bool:
        """False for a namespace or a CRD that its class holds anyway."""
        needs = {NAMESPACE: "namespace", CRD: "crds"}.get(candidate.obj.kind)
        return needs is None or needs in self.request.include or candidate.in_manifest or bool(candidate.obj.deleted)

    def is_garbage(self, obj: Obj, depth: int = 0) -> bool:
        """Kubernetes is removing it by itself: a Pod that is ending, or something whose owners are all gone."""
        if obj.deleted and obj.kind == POD:
            return True
        if not obj.owners or obj.created > self.view.now - _LIST_LAG or depth > 8:
            return False
        try:
            return all(self.is_garbage(owner, depth + 1) for owner in self.view.living_owners(obj))
        except Blind:
            return False

    def is_bystander(self, obj: Obj) -> bool:
        return obj.uid not in self.candidates and not self.is_garbage(obj)

    def lineage(self, obj: Obj) -> list[Obj]:
        """The object, and all the owners above it that have been seen."""
        found, pending = {obj.uid: obj}, [obj]
        while pending:
            for owner in pending.pop().owners:
                if owner.uid not in found and owner.uid in self.view.by_uid:
                    found[owner.uid] = self.view.by_uid[owner.uid]
                    pending.append(found[owner.uid])
        return list(found.values())
