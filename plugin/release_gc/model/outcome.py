"""What a run has done so far. It is filled in as the run goes, so that an interrupted run can still report."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from release_gc.model.explanation import Explanation
from release_gc.model.objects import Ref
from release_gc.model.plan import Plan, Problem
from release_gc.model.saved_plan import Cluster, Origin

Result = Literal["removed", "stuck", "failed", "skipped", "deleting", "unknown"]


@dataclass
class Change:
    """One step of an upgrade or a restore."""

    action: str
    ref: Ref | None
    detail: str
    result: str | None = None


class BackupEntry(NamedTuple):
    path: str
    written: float
    context: str = ""
    cluster: Cluster | None = None  # None if even its first document cannot be read
    releases: tuple[str, ...] = ()
    objects: int = 0
    problem: str = ""


@dataclass
class Outcome:
    context: str = ""
    plan: Plan = field(default_factory=Plan)
    results: dict[str, Result] = field(default_factory=dict)  # by UID
    changes: list[Change] = field(default_factory=list)
    failures: list[Problem] = field(default_factory=list)
    backup: str | None = None
    undo_command: str = ""  # the program and the context, quoted
    origin: Origin | None = None  # of a plan that --plan can carry out
    explanation: Explanation | None = None
    backups: list[BackupEntry] | None = None
    restored_from: str = ""
    # For the last lines: how things stand, by topic; this very command, unless it may hold a secret; and an undo
    # that comes before the restore.
    standing: dict[str, str] = field(default_factory=dict)
    own_command: str = ""
    undo_first: str = ""
    interrupted: bool = False
    looked: bool = False
    acted: bool = False

    @property
    def all_failures(self) -> list[Problem]:
        return list(dict.fromkeys([*self.plan.failures, *self.failures]))
