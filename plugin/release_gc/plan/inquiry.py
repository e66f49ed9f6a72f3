"""What rules and guards work with: findings, holds, and one pass's state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, TypeVar, cast

from release_gc.helm.release import Release, State
from release_gc.model.kinds import CRD, NAMESPACE, POD, Kind
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.request import Request
from release_gc.plan.subject import Subject
from release_gc.plan.view import Blind, View

F = TypeVar("F", bound=Callable[..., Any])
_LIST_LAG = 2  # lists are not taken at one instant, so a very young object's owner may be missing from them


@dataclass(frozen=True)
class Hold:
    """A reason to leave an object. With `by`, it applies only if that other object stays."""

    rule: str
    detail: str
    by: Obj | None = None
    counts: Callable[[str], bool] | None = None  # which of the reasons that `by` stays for count; by default all
    direct_only: bool = False  # and not those that merely spread to `by`


@dataclass(frozen=True)
class Finding:
    """Evidence that an object is a leftover."""

    obj: Obj
    subject: Subject | None
    rule: str
    detail: str
    doubt: str = ""  # why it is only likely
    holds: tuple[Hold, ...] = ()  # conditions on which this evidence rests
    revision: int = 0
    earliest: float | None = None  # an older object is not the release's; by default the release's start
    dropped: float = 0  # when the release let go of it
    source: Obj | None = None  # a live object whose removal would erase this evidence
    is_leftover: bool = True  # false for what is merely stuck in the namespace


@dataclass
class Candidate:
    obj: Obj
    findings: list[Finding] = field(default_factory=list)

    @property
    def best(self) -> Finding:
        return min(self.findings, key=lambda each: (not each.is_leftover, bool(each.doubt), bool(each.holds)))

    @property
    def subjects(self) -> list[Subject]:
        return list(dict.fromkeys(each.subject for each in (self.best, *self.findings) if each.subject))

    @property
    def in_manifest(self) -> bool:
        """--uninstall takes it as part of the release itself."""
        return any(self.obj.ref in subject.doomed for subject in self.subjects)

    def has(self, *rules: str) -> bool:
        return any(finding.rule in rules for finding in self.findings)


class Inquiry:
    def __init__(self, view: View, request: Request, subjects: list[Subject]) -> None:
        self.view, self.request, self.subjects = view, request, subjects
        self.candidates: dict[str, Candidate] = {}
        self.memo: dict[Any, Any] = {}
        self._found: dict[Subject, dict[str, Obj]] = defaultdict(dict)
        self._ending = {subject.id for subject in subjects if not subject.installed}

    def add(self, finding: Finding) -> bool:
        """Record a finding, in place of the same rule's earlier one. True if it is new."""
        if finding.obj.uid not in self.candidates:
            self.candidates[finding.obj.uid] = Candidate(finding.obj)
        findings = self.candidates[finding.obj.uid].findings
        if finding.subject:
            self._found[finding.subject][finding.obj.uid] = finding.obj
        for index, earlier in enumerate(findings):
            if (earlier.rule, earlier.subject) == (finding.rule, finding.subject):
                findings[index] = finding
                return False
        findings.append(finding)
        return True

    def found(self, subject: Subject, *kinds: Kind) -> list[Obj]:
        return sorted((obj for obj in self._found[subject].values() if obj.kind in kinds), key=lambda obj: obj.ref)

    def is_ending(self, release_id: ReleaseId) -> bool:
        release = self.view.history.releases.get(release_id)
        return release_id in self._ending or (release is not None and release.state is State.UNINSTALLED)

    def living_releases(self) -> list[Release]:
        return [release for key, release in sorted(self.view.history.releases.items()) if not self.is_ending(key)]

    def by_helm(self, candidate: Candidate) -> bool:
        return any(self.calls_helm(subject) for subject in candidate.subjects if candidate.obj.ref in subject.doomed)

    def calls_helm(self, subject: Subject) -> bool:
        at_home = subject.release is not None and subject.release.is_stored_at_home
        return self.request.use_helm and subject.to_uninstall and at_home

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
    """Remember a function of (inquiry, hashable arguments) for the rest of the pass."""

    @wraps(compute)
    def remembered(inquiry: Inquiry, *arguments: Any) -> Any:
        key = (compute, *arguments)
        if key not in inquiry.memo:
            inquiry.memo[key] = compute(inquiry, *arguments)
        return inquiry.memo[key]

    return cast(F, remembered)


def doubted(finding: Finding, doubt: str) -> Finding:
    return replace(finding, doubt=doubt) if doubt and not finding.doubt else finding
