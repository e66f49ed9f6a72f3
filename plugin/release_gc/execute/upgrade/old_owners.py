"""Removes the owners that an upgrade drops, without losing the objects that Helm has taken over from them."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial

from release_gc.execute.remover import Deletion, delete_all
from release_gc.execute.run import Run
from release_gc.execute.upgrade import to_helm
from release_gc.execute.upgrade.conflicts import ATTEMPTS, retry_on_conflict
from release_gc.execute.upgrade.journal import is_kept
from release_gc.execute.wait import poll, remaining, wait_until_gone
from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError
from release_gc.model.errors import Refusal
from release_gc.model.fields import mapping, mappings
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.plan.view import View

# Orphaning alone can lose a race: a controller adopts the object once more, and it is collected with its owner.
# This finalizer keeps the owner until its controller has finished and the object is detached for good.
_PIN = "release-gc/handover"


def retire(run: Run, takeovers: list[to_helm.Takeover], orphans: list[Obj], release: ReleaseId) -> None:
    def secure_all() -> None:
        for takeover in takeovers:
            to_helm.secure(run, takeover, release)

    owners = list({each.owner.uid: each.owner for each in takeovers if not is_kept(each.owner)}.values())
    for owner in owners:
        with suppress(ApiError):  # its webhook may refuse every edit now that the object is detached
            _set_pin(run.api, owner, wanted=True)
    _delete(run, owners, "Orphan")
    finalized = poll(run, lambda: _unfinalized(run.api, owners), run.timeout)
    if owners:
        time.sleep(to_helm.CONTROLLER_REACTION)
    secure_all()
    for owner in owners:
        _set_pin(run.api, owner, wanted=False)
    all_gone = _see_off(run, owners, run.timeout if finalized else 0)
    secure_all()
    if all_gone and orphans:
        _delete(run, orphans, "Background")
        _see_off(run, orphans, run.timeout)
        secure_all()


def lift_stale_pins(api: Api, view: View, release: ReleaseId, declared: list[Ref]) -> None:
    """Those that a broken-off run left. What the release declares is detached first."""
    possible = [ref for ref in declared if ref.kind in api.catalog.resources or ref.kind.group in api.catalog.silent]
    for owner in (obj for obj in view.by_uid.values() if _PIN in obj.finalizers and obj.marks == release):
        for ref in possible:  # each is read, since a list that failed would hide a dependent
            try:
                retry_on_conflict(partial(_detach, api, ref, owner))
            except ApiError as error:
                raise Refusal(
                    f"{ref} might go with {owner.ref}, which a broken-off upgrade left: {error}; "
                    "once that is mended, run the upgrade again"
                ) from None
        _set_pin(api, owner, wanted=False)


def _detach(api: Api, ref: Ref, owner: Obj) -> None:
    metadata = mapping(api.read(ref) or {}, "metadata")
    references = mappings(metadata, "ownerReferences")
    others = [each for each in references if each["uid"] != owner.uid]
    if others != references:
        changes = {"resourceVersion": metadata["resourceVersion"], "ownerReferences": others}
        api.patch_metadata(ref, metadata["uid"], changes)


def _set_pin(api: Api, owner: Obj, *, wanted: bool) -> None:
    def write() -> None:
        live = api.read_metadata(owner.ref)
        if live is None or live.uid != owner.uid or (_PIN in live.finalizers) == wanted:
            return
        finalizers = [*live.finalizers, _PIN] if wanted else [name for name in live.finalizers if name != _PIN]
        api.patch_metadata(owner.ref, owner.uid, {"resourceVersion": live.version, "finalizers": finalizers})

    retry_on_conflict(write)


def _unfinalized(api: Api, owners: list[Obj]) -> str:
    """An owner that cannot be read comes back as it was before its deletion, so it counts as busy."""
    busy = (obj for obj in remaining(api, owners) if not obj.deleted or set(obj.finalizers) - {_PIN})
    return next((f"the finalizers of {obj.ref}" for obj in busy), "")


def _delete(run: Run, objects: list[Obj], policy: str) -> None:
    pending = objects
    for _ in range(ATTEMPTS):
        pending = remaining(run.api, pending)
        pending = [obj for obj, how in zip(pending, delete_all(run, pending, policy)) if how is Deletion.CHANGED]


def _see_off(run: Run, objects: list[Obj], seconds: float) -> bool:
    left = wait_until_gone(run, objects, seconds)
    for obj in left:
        run.fail(obj.ref, f"the upgrade dropped it, but it has not gone (finalizers: {', '.join(obj.finalizers)})")
    return not left
