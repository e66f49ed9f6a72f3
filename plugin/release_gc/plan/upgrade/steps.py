"""What an upgrade is asked to do, and the planner's answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.helm.release import Release, Revision, State
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.model.plan import Plan
from release_gc.plan.request import Request


@dataclass(frozen=True)
class Intent:
    """The rendered chart, and what Helm's arguments mean for the objects that exist."""

    documents: tuple[Document, ...]
    hooks: tuple[Document, ...] = ()
    companions: tuple[Document, ...] = ()  # from --apply
    runs_hooks: bool = True
    takes_ownership: bool = False
    rolls_back_by: str = ""  # the flag with which Helm undoes a failure by itself


class Takeover(NamedTuple):
    """From a controller to Helm: the target declares the object, and drops what owns it."""

    obj: Obj
    document: Document
    owner: Obj


class Adoption(NamedTuple):
    """From a departed release to this one."""

    obj: Obj
    document: Document
    left_by: ReleaseId


class Succession(NamedTuple):
    """From Helm to a controller: the target drops the object, and adds a custom resource that names it."""

    obj: Obj
    heir: Ref
    promised: bool  # the heir names it in a field that also names its kind, so one has to exist afterwards

    def is_adopted(self, live: Obj) -> bool:
        by_heir = any((owner.kind, owner.name) == (self.heir.kind, self.heir.name) for owner in live.owners)
        return by_heir or not set(live.owners) <= set(self.obj.owners)


@dataclass(frozen=True)
class UpgradePlan:
    request: Request  # with its target, so that a later look can judge the drops again
    stored: Release | None
    plan: Plan  # all that goes, and what is held
    takeovers: tuple[Takeover, ...] = ()
    adoptions: tuple[Adoption, ...] = ()
    successions: tuple[Succession, ...] = ()
    drops: tuple[Obj, ...] = ()  # those that go, without their cascade
    spared: tuple[Obj, ...] = ()  # dropped, but Helm is made to leave them
    kept: tuple[Obj, ...] = ()  # dropped, and Helm leaves them by itself
    renewed: frozenset[str] = frozenset()  # the UIDs of items that Helm deletes to run a hook of their name
    # From a run that was broken off: what bears its marks, and what it deleted to make room and never put back.
    marked: tuple[Obj, ...] = ()
    lost: tuple[tuple[Ref, Document], ...] = ()

    @property
    def release(self) -> ReleaseId:
        return self.request.names[0]

    @property
    def base(self) -> Revision | None:
        return base_of(self.stored)

    @property
    def taken(self) -> list[Obj]:
        """What exists, and is to become the release's."""
        return [*(each.obj for each in self.takeovers), *(each.obj for each in self.adoptions)]


def base_of(release: Release | None) -> Revision | None:
    """The revision that Helm compares the target with. With none, it installs."""
    if release is None or release.state is State.UNINSTALLED:
        return None
    return next((each for each in reversed(release.revisions) if each.status == "deployed"), release.newest)
