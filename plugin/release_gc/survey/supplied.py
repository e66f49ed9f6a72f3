"""Reads the files given with --from."""

from __future__ import annotations

from collections.abc import Sequence

from release_gc.helm.files import name_of, read_objects
from release_gc.helm.manifests import Document, ManifestReader
from release_gc.helm.records import RecordError, read_revision, record_name
from release_gc.helm.release import Revision
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, text
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.request import Supplied


def read_supplied(paths: Sequence[str], release: ReleaseId) -> Supplied:
    reader = ManifestReader()
    documents: list[Document] = []
    revisions: list[Revision] = []
    for path in paths:
        objects = [Document(body) for body in read_objects(path)]
        saved = [_revision(path, each, reader) for each in objects if record_name(each.ref)]
        ours = [revision for revision in saved if revision.release == release]
        if saved and not ours:
            raise Refusal(f"{name_of(path)} holds the records of {saved[0].release}, and none of {release}")
        revisions += ours
        documents += [each for each in objects if not record_name(each.ref)]
    return Supplied(tuple(documents), tuple(revisions))


def _revision(path: str, document: Document, reader: ManifestReader) -> Revision:
    try:
        revision = read_revision(_as_stored(document), document.body, reader)
        if revision.flaw:
            raise RecordError(revision.flaw)
    except RecordError as error:
        raise Refusal(f"cannot read {document.ref.name} in {name_of(path)}: {error}; nothing was changed") from None
    return revision


def _as_stored(document: Document) -> Obj:
    saved: Json = mapping(document.body, "metadata")
    return Obj.of(document.ref.kind, {key: text(saved, key) for key in ("name", "namespace", "creationTimestamp")})
