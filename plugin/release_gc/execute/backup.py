"""Writes and reads backup files. docs/formats.md describes them."""

from __future__ import annotations

import json
import os
import re
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from release_gc.helm.files import name_of, objects_in, read_text
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import parse, split
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, text
from release_gc.model.objects import Obj
from release_gc.model.outcome import Outcome
from release_gc.model.times import format_time

BACKUP_VERSION = "1"
_VERSION, _SERVER, _COUNT = (f"release-gc/{key}" for key in ("backup-version", "server", "objects"))
_PREAMBLE = "# A release-gc backup. It may hold Secrets. To put its objects back: release-gc --restore THIS-FILE\n"
# JSON takes these as they are, and YAML does not.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")


class SavedBackup(NamedTuple):
    server: str
    objects: list[Json]


class Backup:
    """One file for a run, replaced whole whenever it grows, so that it is never half written."""

    def __init__(self, server: str, outcome: Outcome, enabled: bool) -> None:
        self._server, self._outcome, self.enabled = server, outcome, enabled
        self._objects: dict[str, Json] = {}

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
        folder = (
            Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")).absolute() / "release-gc"
        )
        try:
            self._outcome.backup = self._write(folder)
        except OSError as error:
            raise Refusal(
                f"cannot write the backup in {folder}: {error.strerror}; "
                "set XDG_STATE_HOME to another folder, or go without one with --no-backup"
            ) from None

    def _write(self, folder: Path) -> str:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        facts = {
            _VERSION: BACKUP_VERSION,
            "release-gc/written": format_time(time.time()),
            "release-gc/context": self._outcome.context,
            _SERVER: self._server,
            _COUNT: str(len(self._objects)),
        }
        header = {"apiVersion": "v1", "kind": "List", "metadata": {"annotations": facts}, "items": []}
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


def read_backup(path: str) -> SavedBackup:
    try:
        content = read_text(path)
        line, first = next(split(content), (1, ""))
        facts = mapping(parse(first, line)[0], "metadata", "annotations")
        if _VERSION not in facts:
            raise Refusal(f"{name_of(path)} is not a release-gc backup; for plain manifests use kubectl apply")
        if str(facts[_VERSION]) != BACKUP_VERSION:
            raise Refusal(
                f"{name_of(path)} is a backup of format {facts[_VERSION]}; restore it with a newer release-gc"
            )
        objects = objects_in(content)
    except ManifestError as error:
        raise Refusal(f"cannot read {name_of(path)}, {error}; nothing was changed") from None
    if str(facts.get(_COUNT, len(objects))) != str(len(objects)):
        raise Refusal(
            f"{name_of(path)} holds {len(objects)} objects where its first document says {facts[_COUNT]}, so it may be "
            f"cut off; if you edited it on purpose, correct {_COUNT} there"
        )
    return SavedBackup(text(facts, _SERVER), objects)


def _document(body: Json) -> str:
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(body, ensure_ascii=False)) + "\n"


def _flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
