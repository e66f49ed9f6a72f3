"""What rules and guards hand to the planner: evidence that an object is a leftover, and reasons to leave it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from release_gc.model.hold_rules import UNKNOWN, HoldRule
from release_gc.model.objects import Obj, Ref
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind


@dataclass(frozen=True)
class Rule:
    """A kind of evidence. Each trait waives a precaution, so a rule that states none gets them all."""

    name: str  # as -o json and notes spell it
    object_agrees: bool = False  # the live object shows Helm's hand, so a forged history gains nothing by it
    by_uid: bool = False  # it rests on a UID and not on a name and a time, so it holds for an object of any age
    inherited: bool = False  # it is the evidence of the object's owner
    is_history: bool = False  # the object is itself a record of the release
    is_deleting: bool = False  # the deletion has begun, so whose the object is no longer matters
    knows_holder: bool = False  # it has weighed who holds a lock
    is_hint: bool = False  # not worth a line unless a flag would remove it
    is_memory: bool = False  # the record is our own, and goes by itself once it has nothing left to tell
    from_manifest: bool = False  # so a find shows that a --from file or a --chart matches the cluster


@dataclass(frozen=True)
class Hold:
    """A reason to leave an object. With `by`, it applies only if that other object stays."""

    rule: HoldRule
    detail: str
    by: Obj | None = None
    counts: Callable[[HoldRule], bool] | None = None  # which of the reasons that `by` stays for count; by default all
    direct_only: bool = False  # and not those that merely spread to `by`


def conditions(holds: Iterable[Hold]) -> tuple[Hold, ...]:
    """For evidence that rests on something's absence: what cannot be read becomes a hold of its own."""
    try:
        return tuple(holds)
    except Blind as blind:
        return (Hold(UNKNOWN, str(blind)),)


@dataclass(frozen=True)
class Finding:
    """Evidence that an object is a leftover."""

    obj: Obj
    release: ScopedRelease | None
    rule: Rule
    detail: str
    doubt: str = ""  # why it is only likely
    holds: tuple[Hold, ...] = ()  # conditions on which this evidence rests
    revision: int = 0
    earliest: float | None = None  # an older object is not the release's; by default the release's start
    dropped: float = 0  # when the release let go of it
    source: Obj | None = None  # a live object whose removal would erase this evidence
    is_leftover: bool = True  # false for what is merely stuck in the namespace
    dead_services: tuple[Ref, ...] = ()  # those that it calls in vain
    writers: tuple[Ref, ...] = ()  # the workloads whose state it is

    @property
    def age_was_reset(self) -> bool:
        start = self.release.lifetime.start if self.release else 0
        return self.obj.was_restored and not self.obj.may_be_slowly_admitted(start, self.dropped)

    def doubted(self, doubt: str) -> Finding:
        return replace(self, doubt=doubt) if doubt and not self.doubt else self


@dataclass
class Candidate:
    obj: Obj
    findings: list[Finding] = field(default_factory=list)

    @property
    def best(self) -> Finding:
        if len(self.findings) == 1:
            return self.findings[0]
        return min(self.findings, key=lambda each: (not each.is_leftover, bool(each.doubt), bool(each.holds)))

    @property
    def releases(self) -> list[ScopedRelease]:
        return list(dict.fromkeys(each.release for each in (self.best, *self.findings) if each.release))

    @property
    def in_manifest(self) -> bool:
        """An uninstall or an upgrade takes it as part of the release itself."""
        return any(self.obj.ref in each.release.doomed for each in self.findings if each.release)

    @property
    def is_history(self) -> bool:
        return any(each.rule.is_history for each in self.findings)

    @property
    def is_deleting(self) -> bool:
        return any(each.rule.is_deleting for each in self.findings)
