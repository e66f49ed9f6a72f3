"""An object passes from a controller to Helm: the target declares it, and drops what owns it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from release_gc.actions.remove import Deletion, delete_all
from release_gc.actions.session import Session
from release_gc.actions.wait import remaining, wait_until_gone
from release_gc.helm.manifests import Document
from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Conflict
from release_gc.model.fields import Json, content, mapping, mappings, text
from release_gc.model.objects import MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, Obj, Ref, ReleaseId
from release_gc.plan.view import View
from release_gc.upgrade.journal import is_kept

_HELM = "helm"
_ATTEMPTS = 5


class Takeover(NamedTuple):
    obj: Obj
    document: Document
    owner: Obj  # the dropped object that it hangs from


def find_takeovers(view: View, target: dict[Ref, Document], dropped: list[Obj]) -> list[Takeover]:
    return [
        Takeover(obj, target[obj.ref], owner)
        for owner in dropped
        for obj in _descendants(view, owner)
        if obj.ref in target and not obj.deleted
    ]


def siblings(view: View, takeovers: list[Takeover]) -> list[Obj]:
    """What else the dropped owners own alone. Helm's cascade would have taken it."""
    taken = {each.obj.uid for each in takeovers}
    owners = {each.owner.uid for each in takeovers if not is_kept(each.owner)}
    dependents = {obj.uid: obj for uid in owners for obj in view.dependents.get(uid, ()) if obj.uid not in taken}
    return sorted(obj for obj in dependents.values() if all(owner.uid in owners for owner in obj.owners))


def hand_to_helm(api: Api, takeover: Takeover, release: ReleaseId) -> None:
    """Detaching is not enough: the old owner's fields would linger, and Helm 4 would meet them as conflicts."""
    ref, uid = takeover.obj.ref, takeover.obj.uid
    wanted = _as_helm_writes_it(takeover, release)
    for attempt in range(1, _ATTEMPTS + 1):
        live = api.read_metadata(ref)
        if live is None or live.uid != uid:
            raise ApiError(f"{ref} was deleted or replaced meanwhile; run the upgrade again")
        try:
            metadata = {**wanted["metadata"], "uid": uid, "resourceVersion": live.version}
            api.replace(ref, {**wanted, "metadata": metadata}, _HELM)
            entries = mappings(api.apply(ref, wanted, _HELM), "metadata", "managedFields")
            applied = [each for each in entries if text(each, "operation") == "Apply" and each["manager"] == _HELM]
            api.patch_metadata(ref, uid, {"managedFields": applied})
            return
        except Conflict:
            if attempt == _ATTEMPTS:
                raise


def was_taken_back(api: Api, takeover: Takeover) -> bool:
    """The old owner's controller still runs, and has written to the object again."""
    live = api.read_metadata(takeover.obj.ref)
    return bool(live and (live.owners or any(each.wrote_content and not each.is_helm for each in live.managers)))


def retire_owners(session: Session, takeovers: list[Takeover], orphans: list[Obj], release: ReleaseId) -> None:
    """The owners go without their cascade, so no controller can win a race to adopt the object again."""
    owners = list({each.owner.uid: each.owner for each in takeovers if not is_kept(each.owner)}.values())
    _remove(session, owners, "Orphan")
    for takeover in (each for each in takeovers if was_taken_back(session.api, each)):
        hand_to_helm(session.api, takeover, release)
    if not remaining(session.api, owners):
        _remove(session, orphans, "Background")


def _remove(session: Session, objects: list[Obj], policy: str) -> None:
    pending = objects
    for _ in range(_ATTEMPTS):
        pending = remaining(session.api, pending)
        pending = [obj for obj, how in zip(pending, delete_all(session, pending, policy)) if how is Deletion.CHANGED]
    for obj in wait_until_gone(session, objects, session.settings.timeout):
        session.fail(obj.ref, f"the upgrade dropped it, but it has not gone (finalizers: {', '.join(obj.finalizers)})")


def _descendants(view: View, owner: Obj) -> Iterator[Obj]:
    seen, pending = {owner.uid}, [owner]
    while pending:
        for obj in view.dependents.get(pending.pop().uid, ()):
            if obj.uid not in seen:
                seen.add(obj.uid)
                pending.append(obj)
                yield obj


def _as_helm_writes_it(takeover: Takeover, release: ReleaseId) -> Json:
    body, ref = takeover.document.body, takeover.obj.ref
    marks = {RELEASE_NAME: release.name, RELEASE_NAMESPACE: release.namespace}
    metadata = {
        "name": ref.name,
        **({"namespace": ref.namespace} if ref.namespace else {}),
        "labels": {**mapping(body, "metadata", "labels"), MANAGED_BY: "Helm"},
        "annotations": {**mapping(body, "metadata", "annotations"), **marks},
    }
    return {"apiVersion": takeover.document.api_version, "kind": ref.kind.name, "metadata": metadata, **content(body)}
