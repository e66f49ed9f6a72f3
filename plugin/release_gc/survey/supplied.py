"""Reads the files given with --from."""

from __future__ import annotations

from collections.abc import Sequence

from release_gc.helm.files import name_of, read_with
from release_gc.helm.manifests import Document, ManifestReader
from release_gc.helm.printed import read_printed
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
        objects = [Document(body) for body in read_with(lambda content: _objects_of(release, content), path)]
        saved = [_revision(path, each, reader) for each in objects if record_name(each.ref)]
        ours = [revision for revision in saved if revision.release == release]
        if saved and not ours:
            raise Refusal(f"{name_of(path)} holds the records of {saved[0].release}, and none of {release}")
        revisions += ours
        documents += [each for each in objects if not record_name(each.ref)]
    return Supplied(tuple(documents), tuple(revisions))


def _objects_of(release: ReleaseId, content: str) -> list[Json]:
    """Helm's reports on other releases are no evidence. A rehearsal may well have been run in another namespace."""
    parts = list(read_printed(content))
    named = [part.release for part in parts if part.release]
    ours = [each for each in named if each == release] or [each for each in named if each.name == release.name][:1]
    if named and not ours:
        raise Refusal(f"--from has what Helm printed for {named[0]}, and nothing for {release}; nothing was changed")
    return [body for part in parts if part.release in (None, *ours[:1]) for body in part.objects]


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
