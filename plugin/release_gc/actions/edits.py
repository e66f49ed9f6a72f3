"""The two edits that a clean-up makes to objects that it does not delete."""

from __future__ import annotations

from release_gc.kube.api import Api
from release_gc.kube.errors import Conflict, NotFound
from release_gc.model.note import NOTE, Note
from release_gc.model.objects import Obj


def write_note(api: Api, obj: Obj, note: Note) -> None:
    try:
        api.patch_metadata(obj.ref, obj.uid, {"annotations": {NOTE: note.encode()}})
    except NotFound:
        return


def remove_finalizers(api: Api, obj: Obj, names: tuple[str, ...]) -> bool:
    """False if the object has changed since it was judged."""
    kept = [name for name in obj.finalizers if name not in names]
    try:
        api.patch_metadata(obj.ref, obj.uid, {"resourceVersion": obj.version, "finalizers": kept})
    except (Conflict, NotFound):
        return False
    return True
