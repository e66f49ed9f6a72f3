"""The only code that deletes or lifts a finalizer: approved items, each in the state in which it was judged."""

from __future__ import annotations

import time
from enum import Enum

from release_gc.execute.approval import Approval
from release_gc.execute.run import Run
from release_gc.kube.client import BRIEF, PATIENT
from release_gc.kube.errors import ApiError, Conflict, NotFound
from release_gc.kube.parallel import CONNECTIONS, each
from release_gc.model.kinds import SECRET
from release_gc.model.objects import Obj
from release_gc.model.plan import Item, Plan
from release_gc.model.wording import without_secrets
from release_gc.plan.order import cascade_of

_WEBHOOK_LAG = 5  # a webhook can still refuse for a moment after its removal
_STATUS_RETRIES = 5


class Deletion(Enum):
    GONE = "gone"
    GOING = "going"
    CHANGED = "changed"  # it has to be judged again
    REPLACED = "replaced"
    FAILED = "failed"


class Remover:
    def __init__(self, run: Run, approval: Approval) -> None:
        self._run, self._approval = run, approval

    def delete(self, plan: Plan, items: list[Item], policy: str = "Background") -> list[Deletion]:
        self._approval.clear(cascade_of(plan, items))
        return _delete_all(self._run, [item.obj for item in items], policy)

    def lift_finalizers(self, item: Item, names: tuple[str, ...]) -> bool:
        """False if the object has changed since it was judged."""
        self._approval.clear([item])
        obj = item.obj
        kept = [name for name in obj.finalizers if name not in names]
        try:
            self._run.api.patch_metadata(obj.ref, obj.uid, {"resourceVersion": obj.version, "finalizers": kept})
        except (Conflict, NotFound):
            return False
        return True


def _delete_all(run: Run, objects: list[Obj], policy: str) -> list[Deletion]:
    webhook_deadline = time.monotonic() + min(_WEBHOOK_LAG, run.timeout)
    failures: list[Obj] = []

    def delete(obj: Obj) -> Deletion:
        while True:
            try:
                deletion = _delete(run, obj, policy, hopeful=len(failures) < CONNECTIONS)
            except ApiError as error:
                if "webhook" in str(error) and time.monotonic() < webhook_deadline:
                    time.sleep(0.5)
                    continue
                failures.append(obj)
                run.fail(obj.ref, f"could not be deleted: {_without_its_values(run, obj, error)}")
                run.outcome.results[obj.uid] = "failed"
                return Deletion.FAILED
            if deletion is Deletion.GONE:  # at once, so that an interrupted run reports it
                run.outcome.results[obj.uid] = "removed"
            return deletion

    return each(delete, objects)


def _delete(run: Run, obj: Obj, policy: str, hopeful: bool) -> Deletion:
    for _ in range(_STATUS_RETRIES):
        if obj.deleted:
            return Deletion.GOING
        try:
            patience = PATIENT if hopeful else BRIEF._replace(attempts=1)
            return Deletion.GONE if run.api.delete(obj.ref, obj.uid, obj.version, policy, patience) else Deletion.GOING
        except Conflict:
            now = run.api.read_metadata(obj.ref)
        if now is None:
            return Deletion.GONE
        if now.uid != obj.uid:
            return Deletion.REPLACED
        if not now.deleted and not _only_status_changed(obj, now):
            return Deletion.CHANGED
        obj = now
    return Deletion.CHANGED


def _without_its_values(run: Run, obj: Obj, error: ApiError) -> str:
    """A webhook may quote the Secret, and with --no-backup nothing else has read its values."""
    if obj.kind != SECRET or run.backup.enabled:
        return str(error)
    try:
        return without_secrets(str(error), [run.api.read(obj.ref) or {}])
    except ApiError:
        return f"HTTP {error.status}" if error.status else str(error)


def _only_status_changed(before: Obj, after: Obj) -> bool:
    """No rule reads a status, and a busy controller would otherwise outrun every look."""
    return before.generation > 0 and before == after._replace(version=before.version, managers=before.managers)
