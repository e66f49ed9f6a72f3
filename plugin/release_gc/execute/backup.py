"""Writes a run's backup file. docs/formats.md describes it."""

from __future__ import annotations

import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from release_gc.execute import backup_file
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, text
from release_gc.model.objects import Obj, ReleaseId
from release_gc.model.outcome import Outcome
from release_gc.model.saved_plan import Cluster
from release_gc.model.times import format_time

_PREAMBLE = "# A release-gc backup. It may hold Secrets. To put its objects back: release-gc --restore THIS-FILE\n"
# JSON takes these as they are, and YAML does not.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")


class Backup:
    """One file for a run, replaced whole whenever it grows, so that it is never half written."""

    def __init__(self, cluster: Callable[[], Cluster], outcome: Outcome, enabled: bool) -> None:
        self._cluster, self._outcome, self.enabled = cluster, outcome, enabled
        self._objects: dict[str, Json] = {}
        self.releases: set[ReleaseId] = set()

    @property
    def objects(self) -> list[Json]:
        return list(self._objects.values())

    def saved_version(self, obj: Obj) -> str:
        return text(self._objects.get(obj.uid), "metadata", "resourceVersion")

    def add(self, bodies: Iterable[Json]) -> None:
        added = {text(body, "metadata", "uid"): body for body in bodies}
        self._objects.update(added)
        if not (added and self.enabled):
            return
        folder = backup_file.backup_folder()
        try:
            self._outcome.backup = self._write(folder)
        except OSError as error:
            raise Refusal(
                f"cannot write the backup in {folder}: {error.strerror}; "
                "set XDG_STATE_HOME to another folder, or go without one with --no-backup"
            ) from None

    def _facts(self) -> dict[str, str]:
        cluster = self._cluster()
        optional = {backup_file.CLUSTER: cluster.uid, backup_file.RELEASES: " ".join(sorted(map(str, self.releases)))}
        return {
            backup_file.VERSION: backup_file.BACKUP_VERSION,
            backup_file.WRITTEN: format_time(time.time()),
            backup_file.CONTEXT: self._outcome.context,
            backup_file.SERVER: cluster.server,
            backup_file.COUNT: str(len(self._objects)),
            **{key: value for key, value in optional.items() if value},
        }

    def _write(self, folder: Path) -> str:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        header = {"apiVersion": "v1", "kind": "List", "metadata": {"annotations": self._facts()}, "items": []}
        stamp = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime())
        descriptor, draft = tempfile.mkstemp(".tmp", stamp, folder)  # mode 0600
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(_PREAMBLE + "---\n".join(map(_document, (header, *self._objects.values()))))
                file.flush()
                os.fsync(descriptor)
            path = self._outcome.backup or draft.removesuffix(".tmp") + ".yaml"
            os.replace(draft, path)
        except BaseException:
            Path(draft).unlink(missing_ok=True)
            raise
        _flush_folder(folder)
        return path


def _document(body: Json) -> str:
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(body, ensure_ascii=False)) + "\n"


def _flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
