"""The `release-gc/note` annotation, which lets a later run find an object whose evidence has gone."""

from __future__ import annotations

import json
from dataclasses import dataclass

from release_gc.model.fields import dig, text, texts
from release_gc.model.objects import Obj, ReleaseId

NOTE = "release-gc/note"
NOTE_VERSION = 1
COMPANION = "companion"


@dataclass(frozen=True)
class Note:
    release: ReleaseId
    uid: str
    classes: tuple[str, ...] = ()
    rule: str = ""  # the evidence that the note stands in for, or COMPANION
    detail: str = ""
    holder: str = ""  # a Lease's holder at the time

    def encode(self) -> str:
        fields = {
            "version": NOTE_VERSION,
            "release": self.release.name,
            "namespace": self.release.namespace,
            "uid": self.uid,
            "classes": list(self.classes),
            "rule": self.rule,
            "detail": self.detail,
        }
        return json.dumps({**fields, "holder": self.holder} if self.holder else fields)

    @staticmethod
    def on(obj: Obj) -> Note | None:
        """The object's note, unless it is malformed, of a later format, or was copied from another object."""
        if NOTE not in obj.annotations:
            return None
        try:
            fields = json.loads(obj.annotations[NOTE])
        except (ValueError, RecursionError):
            return None
        release = ReleaseId(text(fields, "namespace"), text(fields, "release"))
        if dig(fields, "version") != NOTE_VERSION or text(fields, "uid") != obj.uid or not all(release):
            return None
        extras = (text(fields, key) for key in ("rule", "detail", "holder"))
        return Note(release, obj.uid, tuple(texts(fields, "classes")), *extras)
