"""What every action works with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from release_gc.actions.backup import Backup
from release_gc.helm.program import Helm
from release_gc.kube.api import Api
from release_gc.model.outcome import Outcome
from release_gc.model.plan import Problem
from release_gc.model.settings import Settings
from release_gc.model.wording import without_secrets


class Narrator(Protocol):
    def say(self, message: str) -> None: ...
    def warn(self, message: str) -> None: ...
    def progress(self, message: str) -> None: ...
    def debug(self, message: str) -> None: ...


@dataclass(frozen=True)
class Session:
    settings: Settings
    api: Api
    helm: Helm | None
    backup: Backup
    narrator: Narrator
    outcome: Outcome

    def fail(self, what: object, why: object) -> None:
        self.outcome.failures.append(Problem(str(what), without_secrets(str(why), self.backup.objects)))
