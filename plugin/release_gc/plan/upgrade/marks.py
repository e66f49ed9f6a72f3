"""What an upgrade writes on objects while it works, and a later run reads. docs/formats.md describes it."""

from __future__ import annotations

from release_gc.model.objects import RESOURCE_POLICY, Obj, Ref

# Beside a resource policy, it tells our temporary keep from the user's own. Its value says what is to come.
TEMPORARY_KEEP = "release-gc/shield"
TO_GO, TO_STAY, _TAKEN_FROM = "true", "stays", "taken-from/"
# Keeps a deleted owner until its controller has finished, which could adopt the object again on its way out.
HANDOVER_FINALIZER = "release-gc/handover"
# On a new resource: the objects that were deleted so that its controller could make its own.
MADE_ROOM = "release-gc/made-room"
# The detail of the note on what an owner is about to leave orphaned.
ORPHANED = "an upgrade dropped its owner"


def is_kept(obj: Obj) -> bool:
    """By the user. In an upgrade Helm reads only the live object, and only this very word."""
    return obj.annotations.get(RESOURCE_POLICY) == "keep" and TEMPORARY_KEEP not in obj.annotations


def taken_from(owner: Obj) -> str:
    return _TAKEN_FROM + owner.uid


def room_for(ref: Ref) -> str:
    return f"{ref.kind.name}.{ref.kind.group}/{ref.namespace}/{ref.name}"
