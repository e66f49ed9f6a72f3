"""Calls `helm upgrade`, with the few arguments that a takeover needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from release_gc.execute.run import Run
from release_gc.execute.upgrade.witness import Witness
from release_gc.helm.arguments import Arguments
from release_gc.helm.program import Helm, HelmResult
from release_gc.helm.records import DRIVERS, was_applied_server_side
from release_gc.plan.upgrade.steps import UpgradePlan

_ANOTHER_HELM = ("another operation", "release: already exists", "name that is still in use")


@dataclass(frozen=True)
class HelmCall:
    run: Run
    helm: Helm
    arguments: Arguments
    upgrade: UpgradePlan

    def call(self, contested: bool, meanwhile: Callable[[], None]) -> HelmResult:
        """`contested`: an old owner's controller keeps writing to what Helm is to take over."""
        release, options = self.upgrade.release, [] if self.upgrade.base else ["--install"]
        # That controller may wipe Helm's marks again. The plan has found no stranger's object that this would take.
        if self.upgrade.takeovers and self.helm.version >= (3, 17):
            options.append("--take-ownership")
        if contested and self._applies_server_side():
            self.run.narrator.warn("the old owner's controller keeps writing, so Helm is given --force-conflicts")
            options.append("--force-conflicts")
        words = [release.name, self.arguments.chart, "--namespace", release.namespace, *options, *self.arguments.words]
        return self._run(["upgrade", *words], meanwhile)

    def finish_rollback(self, failure: HelmResult) -> None:
        """Helm 3's rollback stops at an object that we made it spare. A second one expects it, and gets through."""
        upgrade, release = self.upgrade, self.upgrade.release
        complaints = (
            f'no {obj.kind.name} with the name "{obj.name}" found' for obj in (*upgrade.drops, *upgrade.spared)
        )
        if not (
            upgrade.base and "rolling back" in failure.errors and any(each in failure.errors for each in complaints)
        ):
            return
        revision = str(upgrade.base.number)
        result = self._run(["rollback", "--namespace", release.namespace, "--", release.name, revision], lambda: None)
        if result.ok:
            self.run.narrator.warn(
                f"Helm's own rollback stopped early, so {release} was rolled back to revision {revision} again; "
                f"what only the failed revision made is left for: {self.run.command} {release}"
            )
        else:
            self.run.fail(f"release {release}", f"could not be rolled back: {result.complaint}")

    def _run(self, words: list[str], meanwhile: Callable[[], None]) -> HelmResult:
        stored, release = self.upgrade.stored, self.upgrade.release
        with Witness(self.run.api, release, stored) as witness:

            def tick() -> None:
                witness.sign()
                self.run.narrator.progress(f"waiting for helm {words[0]} {release.name}")
                meanwhile()

            driver = DRIVERS[stored.records[0].kind] if stored else ""
            result = self.helm.run(words, driver=driver, tick=tick, inherits=witness.lock)
            witness.is_cleared = result.ok or any(sign in result.errors for sign in _ANOTHER_HELM)
            return result

    def _applies_server_side(self) -> bool:
        """Only then does Helm 4 take --force-conflicts. By default it goes on as the release began."""
        if self.helm.version < (4, 0) or self.arguments.given("--force", "--force-replace"):
            return False
        chosen = self.arguments.value("--server-side")
        if chosen in ("true", "false"):
            return chosen == "true"
        newest = self.upgrade.stored.newest if self.upgrade.stored and self.upgrade.base else None
        body = self.run.api.read(newest.record.ref) if newest else None
        return was_applied_server_side(newest.record.kind, body) if newest and body else True
