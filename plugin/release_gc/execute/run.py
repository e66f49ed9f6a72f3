"""What every step that writes works with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from release_gc.execute.backup import Backup
from release_gc.kube.api import Api
from release_gc.model.outcome import Outcome
from release_gc.model.plan import Problem
from release_gc.model.wording import without_secrets


class Narrator(Protocol):
    def say(self, message: str) -> None: ...
    def warn(self, message: str) -> None: ...
    def progress(self, message: str) -> None: ...
    def debug(self, message: str) -> None: ...


@dataclass(frozen=True)
class Run:
    api: Api
    backup: Backup
    narrator: Narrator
    outcome: Outcome
    timeout: float
    best_effort: bool
    command: str  # the start of every command that we suggest

    def fail(self, what: object, why: object) -> None:
        self.outcome.failures.append(Problem(str(what), without_secrets(str(why), self.backup.objects)))
