"""Removes the owners that an upgrade drops, without losing the objects that Helm has taken over from them."""

from __future__ import annotations

import time

from release_gc.execute.notes import write_note
from release_gc.execute.run import Run
from release_gc.execute.upgrade import to_helm
from release_gc.execute.upgrade.conflicts import ATTEMPTS
from release_gc.execute.upgrade.drops import Drops
from release_gc.execute.upgrade.keep import add_finalizer, take_back_finalizer
from release_gc.execute.wait import poll, remaining
from release_gc.kube.api import Api
from release_gc.model import hold_rules
from release_gc.model.note import Note
from release_gc.model.objects import Obj
from release_gc.model.wording import some
from release_gc.plan.upgrade.marks import HANDOVER_FINALIZER, ORPHANED
from release_gc.plan.upgrade.steps import UpgradePlan


def old_owners(upgrade: UpgradePlan) -> list[Obj]:
    giving = {each.owner.uid for each in upgrade.takeovers}
    return [obj for obj in upgrade.drops if obj.uid in giving or HANDOVER_FINALIZER in obj.finalizers]


class Retirement:
    def __init__(self, run: Run, drops: Drops, upgrade: UpgradePlan) -> None:
        self._run, self._drops, self._upgrade = run, drops, upgrade

    def carry_out(self) -> None:
        owners = old_owners(self._upgrade)
        delayed = [obj for obj in owners if add_finalizer(self._run.api, obj)]
        deleted = {item.obj.uid: item.obj for item in self._drops.delete(delayed)}
        for obj in (obj for obj in delayed if obj.uid not in deleted):
            take_back_finalizer(self._run.api, obj.ref)
        self._let_go(list(deleted.values()))
        self._orphan([obj for obj in owners if obj not in delayed])
        self._secure()

    def _let_go(self, owners: list[Obj]) -> None:
        """Kubernetes collects an owner's dependents once it has gone, which our finalizer puts off."""
        if not owners:
            return
        run = self._run
        poll(run, lambda: some([f"the finalizers of {obj.ref}" for obj in _busy(run.api, owners)], 1), run.timeout)
        time.sleep(to_helm.CONTROLLER_REACTION)
        for _ in range(ATTEMPTS):
            _, items = self._drops.judge(owners)
            self._secure()
            owners = []
            for item in items:
                if others := [name for name in item.obj.finalizers if name != HANDOVER_FINALIZER]:
                    why = f"it waits for the finalizer {some(others)}; once that is off, run the upgrade again"
                    self._drops.results.give_up(item, why, "stuck")
                    self._drops.leave([item.obj])
                elif not self._drops.remover.lift_finalizers(item, (HANDOVER_FINALIZER,)):
                    owners.append(item.obj)
            if not owners:
                break
        self._drops.follow([item for item in items if not item.obj.owners])

    def _orphan(self, owners: list[Obj]) -> None:
        """For an owner whose webhook refuses our finalizer. What else it owns is noted first, and removed after it."""
        uids, release = {obj.uid for obj in owners}, self._upgrade.release
        siblings = [item for item in self._upgrade.plan.removals if any(o.uid in uids for o in item.obj.owners)]
        for item in siblings:
            classes = (hold_rules.DATA.name,) if item.loses_data else ()
            write_note(self._run.api, item.obj, Note(release, item.obj.uid, classes, "owned", ORPHANED))
        self._drops.follow(self._drops.delete(owners, "Orphan"))
        if owners and all(self._drops.results.by_uid.get(uid, "removed") == "removed" for uid in uids):
            time.sleep(to_helm.CONTROLLER_REACTION)
            self._secure()
            self._drops.follow(self._drops.delete([item.obj for item in siblings]))
        else:
            self._drops.leave(owners)

    def _secure(self) -> None:
        for takeover in self._upgrade.takeovers:
            to_helm.secure(self._run, takeover, self._upgrade.release)


def _busy(api: Api, owners: list[Obj]) -> list[Obj]:
    """An owner that cannot be read comes back as it was before its deletion, so it counts as busy."""
    return [obj for obj in remaining(api, owners) if not obj.deleted or set(obj.finalizers) - {HANDOVER_FINALIZER}]
