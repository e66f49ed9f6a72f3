"""Reads and lists backup files. docs/formats.md describes them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from release_gc.helm.files import name_of, objects_in, read_text
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import Document, parse, split
from release_gc.helm.records import record_name
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, text
from release_gc.model.objects import RELEASE_NAME, RELEASE_NAMESPACE
from release_gc.model.outcome import BackupEntry
from release_gc.model.saved_plan import Cluster
from release_gc.model.times import parse_time

BACKUP_VERSION = "1"
VERSION, WRITTEN, CONTEXT, SERVER, COUNT, CLUSTER, RELEASES = (
    f"release-gc/{key}" for key in ("backup-version", "written", "context", "server", "objects", "cluster", "releases")
)


class SavedBackup(NamedTuple):
    cluster: Cluster
    objects: list[Json]


def backup_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")).absolute() / "release-gc"


def read_backup(path: str) -> SavedBackup:
    content = read_text(path)
    facts = _facts(path, content)
    return SavedBackup(_cluster(facts), _objects(path, content, facts))


def list_backups() -> list[BackupEntry]:
    """Newest first. A file that cannot be read is listed with the reason."""
    folder = backup_folder()
    try:
        paths = [path for path in folder.iterdir() if path.suffix == ".yaml" and path.is_file()]
        changed = {str(path): path.stat().st_mtime for path in paths}
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refusal(f"cannot list the backups in {folder}: {error.strerror}") from None
    entries = (_entry(path, time) for path, time in changed.items())
    return sorted(entries, key=lambda entry: (entry.written, changed[entry.path], entry.path), reverse=True)


def newest_backup(cluster: Cluster) -> str:
    """Never an older one in place of one that is damaged."""
    for entry in list_backups():
        if entry.cluster is None:
            raise Refusal(f"cannot tell which backup is the last: {entry.problem}; name a file, or move that one away")
        if entry.cluster.is_same_as(cluster):
            return entry.path
    raise Refusal(f"{backup_folder()} has no backup of this cluster; --backups lists them all, and --restore takes one")


def _entry(path: str, changed: float) -> BackupEntry:
    entry = BackupEntry(path, changed)
    try:
        content = read_text(path)
        facts = _facts(path, content)
        written = parse_time(text(facts, WRITTEN)) or changed
        entry = BackupEntry(path, written, text(facts, CONTEXT), _cluster(facts))
        objects = _objects(path, content, facts)
    except Refusal as refusal:
        return entry._replace(problem=str(refusal).removesuffix("; nothing was changed"))
    releases = text(facts, RELEASES).split() or sorted(set(_releases_in(objects)))
    return entry._replace(releases=tuple(releases), objects=len(objects))


def _facts(path: str, content: str) -> Json:
    try:
        line, first = next(split(content), (1, ""))
        facts = mapping(next(iter(parse(first, line)), None), "metadata", "annotations")
    except ManifestError as error:
        raise _unreadable(path, error) from None
    if VERSION not in facts:
        raise Refusal(f"{name_of(path)} is not a release-gc backup; for plain manifests use kubectl apply")
    if str(facts[VERSION]) != BACKUP_VERSION:
        raise Refusal(f"{name_of(path)} is a backup of format {facts[VERSION]}; restore it with a newer release-gc")
    return facts


def _objects(path: str, content: str, facts: Json) -> list[Json]:
    try:
        objects = objects_in(content)
    except ManifestError as error:
        raise _unreadable(path, error) from None
    if str(facts.get(COUNT, len(objects))) != str(len(objects)):
        raise Refusal(
            f"{name_of(path)} holds {len(objects)} objects where its first document says {facts[COUNT]}, so it may be "
            f"cut off; if you edited it on purpose, correct {COUNT} there"
        )
    if not all(text(body, "metadata", "name") for body in objects):
        raise Refusal(f"{name_of(path)} holds an object with no metadata.name; nothing was changed")
    return objects


def _cluster(facts: Json) -> Cluster:
    return Cluster.at(text(facts, SERVER), text(facts, CLUSTER))


def _releases_in(objects: list[Json]) -> Iterator[str]:
    """For a file whose first document does not name them."""
    for body in objects:
        ref, annotations = Document(body).ref, mapping(body, "metadata", "annotations")
        if record := record_name(ref):
            yield f"{ref.namespace}/{record[0]}"
        elif name := text(annotations, RELEASE_NAME):
            yield f"{text(annotations, RELEASE_NAMESPACE)}/{name}"


def _unreadable(path: str, error: ManifestError) -> Refusal:
    return Refusal(f"cannot read {name_of(path)}, {error}; nothing was changed")
