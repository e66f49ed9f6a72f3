"""Deletes objects, each only in the state in which it was judged."""

from __future__ import annotations

import time
from enum import Enum

from release_gc.actions.session import Session
from release_gc.kube.client import BRIEF, PATIENT
from release_gc.kube.errors import ApiError, Conflict
from release_gc.kube.parallel import CONNECTIONS, each
from release_gc.model.kinds import SECRET
from release_gc.model.objects import Obj
from release_gc.model.wording import without_secrets

_WEBHOOK_LAG = 5  # a webhook can still refuse for a moment after its removal
_STATUS_RETRIES = 5


class Deletion(Enum):
    GONE = "gone"
    GOING = "going"
    CHANGED = "changed"  # it has to be judged again
    REPLACED = "replaced"
    FAILED = "failed"


def delete_all(session: Session, objects: list[Obj], policy: str = "Background") -> list[Deletion]:
    webhook_deadline = time.monotonic() + min(_WEBHOOK_LAG, session.settings.timeout)
    failures: list[Obj] = []

    def delete(obj: Obj) -> Deletion:
        while True:
            try:
                deletion = _delete(session, obj, policy, hopeful=len(failures) < CONNECTIONS)
            except ApiError as error:
                if "webhook" in str(error) and time.monotonic() < webhook_deadline:
                    time.sleep(0.5)
                    continue
                failures.append(obj)
                session.fail(obj.ref, f"could not be deleted: {_without_its_values(session, obj, error)}")
                session.outcome.results[obj.uid] = "failed"
                return Deletion.FAILED
            if deletion is Deletion.GONE:  # at once, so that an interrupted run reports it
                session.outcome.results[obj.uid] = "removed"
            return deletion

    return each(delete, objects)


def _delete(session: Session, obj: Obj, policy: str, hopeful: bool) -> Deletion:
    for _ in range(_STATUS_RETRIES):
        if obj.deleted:
            return Deletion.GOING
        try:
            patience = PATIENT if hopeful else BRIEF._replace(attempts=1)
            return (
                Deletion.GONE if session.api.delete(obj.ref, obj.uid, obj.version, policy, patience) else Deletion.GOING
            )
        except Conflict:
            now = session.api.read_metadata(obj.ref)
        if now is None:
            return Deletion.GONE
        if now.uid != obj.uid:
            return Deletion.REPLACED
        if not now.deleted and not _only_status_changed(obj, now):
            return Deletion.CHANGED
        obj = now
    return Deletion.CHANGED


def _without_its_values(session: Session, obj: Obj, error: ApiError) -> str:
    """A webhook may quote the Secret, and with --no-backup nothing else has read its values."""
    if obj.kind != SECRET or session.backup.enabled:
        return str(error)
    try:
        return without_secrets(str(error), [session.api.read(obj.ref) or {}])
    except ApiError:
        return f"HTTP {error.status}" if error.status else str(error)


def _only_status_changed(before: Obj, after: Obj) -> bool:
    """No rule reads a status, and a busy controller would otherwise outrun every look."""
    return before.generation > 0 and before == after._replace(version=before.version, managers=before.managers)
