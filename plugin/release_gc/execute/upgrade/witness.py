"""Tells a revision that is pending because our own Helm died in it from one on which somebody's Helm still works.

The cluster cannot: both look the same there. So a locked file on this machine says when our Helm ran, by the
server's clock. Helm inherits the lock, and the file is left, unlocked, only if both processes died, or if Helm ended
without closing its revision.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
from contextlib import suppress
from pathlib import Path

from release_gc.execute.backup_file import backup_folder
from release_gc.execute.run import Run
from release_gc.execute.standing import last_read, newest_revision
from release_gc.helm.records import RecordError, as_failed
from release_gc.helm.release import Release, Revision
from release_gc.kube.api import Api
from release_gc.model.errors import Refusal
from release_gc.model.fields import text
from release_gc.model.objects import ReleaseId

_SLACK = 3  # seconds: timestamps are whole ones, and Helm may have written since the last tick


class Witness:
    """Where the file cannot be had the upgrade goes on, and a kill needs `helm rollback` as it would without us."""

    def __init__(self, api: Api, release: ReleaseId, stored: Release | None) -> None:
        self._api, self._path = api, _path(api, release, stored)
        self._began = api.client.now()
        self._release = release
        self.lock: tuple[int, ...] = ()
        self.is_cleared = False  # Helm has succeeded, or has found another Helm at work

    def __enter__(self) -> Witness:
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.lock = (_locked(self._path, os.O_CREAT),)
        self.sign()
        return self

    def sign(self) -> None:
        for descriptor in self.lock:
            with suppress(OSError):
                os.pwrite(descriptor, f"{self._began:020.3f} {self._api.client.now():020.3f}\n".encode(), 0)

    def __exit__(self, *_: object) -> None:
        self.sign()
        for descriptor in self.lock:
            try:
                if self.is_cleared or not self._may_be_pending():
                    self._path.unlink(missing_ok=True)
            finally:
                os.close(descriptor)

    def _may_be_pending(self) -> bool:
        newest = last_read(lambda: newest_revision(self._api, self._release), hurried=True)
        return newest is None or newest[1].startswith("pending-")


def killed_revision(api: Api, release: Release | None) -> Revision | None:
    newest = release.newest if release and release.status.startswith("pending-") else None
    if newest is None:
        return None
    try:
        with open(_locked(_path(api, newest.release, release)), encoding="ascii") as file:
            began, last_seen = map(float, file.read(100).split())
    except (OSError, ValueError):
        return None
    return newest if began - _SLACK <= newest.record.created <= last_seen + _SLACK else None


def mark_failed(run: Run, revision: Revision) -> None:
    """As Helm does itself when it is asked to stop."""
    record = revision.record
    body = run.api.read(record.ref)
    if body is None or text(body, "metadata", "resourceVersion") != record.version:
        raise Refusal(f"release {revision.release} has changed meanwhile; run the upgrade again")
    try:
        run.api.replace(record.ref, as_failed(record.kind, body), "Helm")
    except RecordError as error:
        raise Refusal(f"{record.ref}: {error}") from None
    run.narrator.say(f"Marked revision {revision.number} of {revision.release} as failed.")


def _path(api: Api, release: ReleaseId, stored: Release | None) -> Path:
    """A tunnel changes the server's address, so the last revision that was deployed names the cluster, if any was."""
    deployed = [each for each in stored.revisions if each.status in ("deployed", "superseded")] if stored else []
    cluster = deployed[-1].record.uid if deployed else api.client.connection.server
    key = hashlib.sha256(f"{cluster} {release}".encode(errors="replace")).hexdigest()
    return backup_folder() / f"upgrade-{key[:16]}.lock"


def _locked(path: Path, flags: int = 0) -> int:
    descriptor = os.open(path, os.O_RDWR | flags, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
