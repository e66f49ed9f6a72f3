"""Decodes the Secrets and ConfigMaps in which Helm stores a release, trusting nothing about them."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib

from release_gc.helm.manifests import ManifestReader
from release_gc.helm.release import Hook, Revision
from release_gc.model.fields import Json, dig, mappings, text, texts
from release_gc.model.kinds import CONFIG_MAP, SECRET, Kind
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.model.times import format_time, parse_time

DRIVERS = {SECRET: "secret", CONFIG_MAP: "configmap"}
RECORD_SELECTOR = "owner=helm"
MOST_INFLATED = 128 << 20
_MOST_VALUES = 4_000_000  # each costs far more memory as an object than as text
_RECORD_NAME = re.compile(r"sh\.helm\.release\.v1\.(.+)\.v(\d{1,9})")


class RecordError(Exception):
    """A record that cannot be read."""


def record_name(ref: Ref) -> tuple[str, int] | None:
    """The release's name and the revision, if this is named as a record."""
    match = _RECORD_NAME.fullmatch(ref.name) if ref.kind in DRIVERS else None
    return (match[1], int(match[2])) if match else None


def read_revision(record: Obj, body: Json, reader: ManifestReader) -> Revision:
    name, number = record_name(record.ref) or ("", 0)
    fields = _decode(record.kind, body)
    if not text(fields, "info", "status") or not text(fields, "name"):
        raise RecordError("its JSON is not a release")
    if fields["name"] != name:
        raise RecordError("it holds a release of another name")
    hooks = fields.get("hooks") or []
    if hooks != mappings(fields, "hooks") or not all(map(_has_text_manifest, (fields, *hooks))):
        raise RecordError("its manifest or its hooks have the wrong shape")
    return Revision(
        release=ReleaseId(text(fields, "namespace") or record.namespace, name),
        number=number,
        status=fields["info"]["status"],
        record=record,
        first_deployed=parse_time(text(fields, "info", "first_deployed")),
        last_deployed=parse_time(text(fields, "info", "last_deployed")),
        deleted=parse_time(text(fields, "info", "deleted")),
        manifest=reader.share(text(fields, "manifest")),
        hooks=tuple(_hook(hook, reader) for hook in hooks),
        crd_files=tuple(reader.share(source) for source in _crd_files(fields)),
        reader=reader,
    )


def as_uninstalled(kind: Kind, body: Json, now: float) -> Json:
    """The record as `helm uninstall --keep-history` would leave it."""
    fields = _decode(kind, body)
    fields["info"].update(status="uninstalled", deleted=format_time(now), description="Uninstalled by release-gc")
    encoded = base64.b64encode(gzip.compress(json.dumps(fields).encode()))
    labels = {**body["metadata"].get("labels", {}), "status": "uninstalled"}
    data = (base64.b64encode(encoded) if kind == SECRET else encoded).decode()
    return {**body, "metadata": {**body["metadata"], "labels": labels}, "data": {**body["data"], "release": data}}


def stored_values(kind: Kind, body: Json) -> Json:
    """The values that the user gave this revision."""
    values = dig(_decode(kind, body), "config")
    return values if isinstance(values, dict) else {}


def _decode(kind: Kind, body: Json) -> Json:
    try:
        raw = base64.b64decode(text(body, "data", "release"))
        raw = base64.b64decode(raw) if kind == SECRET else raw
    except ValueError:
        raise RecordError("it is not base64") from None
    if not raw:
        raise RecordError("it is empty")
    if raw.startswith(b"\x1f\x8b"):
        raw = _inflate(raw)
    if len(raw) > _MOST_VALUES and sum(map(raw.count, b",[{")) > _MOST_VALUES:
        raise RecordError("it holds more values than any release")
    try:
        fields = json.loads(raw)
    except (ValueError, RecursionError):
        raise RecordError("it is neither gzip nor JSON that Helm writes") from None
    if not isinstance(fields, dict):
        raise RecordError("its JSON is not a release")
    return fields


def _inflate(raw: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    pieces: list[bytes] = []
    size = 0
    try:
        while not stream.eof:  # in pieces, so that a bomb never needs a second copy
            pieces.append(stream.decompress(stream.unconsumed_tail if pieces else raw, 4 << 20))
            size += len(pieces[-1])
            if size > MOST_INFLATED:
                raise RecordError(f"it inflates past {MOST_INFLATED >> 20} MiB")
            if not pieces[-1] and not stream.eof:
                raise RecordError("its gzip stream is cut off")
    except zlib.error:
        raise RecordError("its gzip stream is damaged") from None
    return b"".join(pieces)


def _has_text_manifest(fields: Json) -> bool:
    return isinstance(fields.get("manifest") or "", str)


def _hook(fields: Json, reader: ManifestReader) -> Hook:
    ran = bool(text(fields, "last_run", "phase") or parse_time(text(fields, "last_run", "started_at")))
    return Hook(reader.share(text(fields, "manifest")), tuple(texts(fields, "events")), ran)


def _crd_files(fields: Json) -> list[str]:
    files = mappings(fields, "chart", "files")
    chosen = (file for file in files if re.fullmatch(r"crds/.*\.(?i:ya?ml|json)", text(file, "name")))
    try:
        return [base64.b64decode(text(file, "data")).decode("utf-8-sig", errors="replace") for file in chosen]
    except ValueError:
        raise RecordError("a file of its crds/ is not base64") from None
