"""An object passes from a controller to Helm: the target declares it, and drops what owns it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from release_gc.execute.run import Run
from release_gc.execute.upgrade.conflicts import retry_on_conflict
from release_gc.execute.upgrade.journal import is_kept
from release_gc.execute.wait import wait_until_gone
from release_gc.helm.manifests import Document
from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError
from release_gc.model.fields import Json, content, mapping, mappings, text
from release_gc.model.objects import MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, Obj, Ref, ReleaseId
from release_gc.plan.view import View

CONTROLLER_REACTION = 1  # seconds
_HELM = "helm"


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

    def write() -> None:
        live = api.read_metadata(ref)
        if live is None or live.uid != uid:
            raise ApiError(f"{ref} was deleted or replaced meanwhile; run the upgrade again")
        metadata = {**wanted["metadata"], "uid": uid, "resourceVersion": live.version}
        api.replace(ref, {**wanted, "metadata": metadata}, _HELM)
        entries = mappings(api.apply(ref, wanted, _HELM), "metadata", "managedFields")
        applied = [each for each in entries if text(each, "operation") == "Apply" and each["manager"] == _HELM]
        api.patch_metadata(ref, uid, {"managedFields": applied})

    retry_on_conflict(write)


def was_taken_back(live: Obj | None) -> bool:
    """The old owner's controller still runs, and has written to the object again."""
    return bool(live and (live.owners or any(each.wrote_content and not each.is_helm for each in live.managers)))


def secure(run: Run, takeover: Takeover, release: ReleaseId) -> None:
    """Undo what the old owner's controller has done to the object since Helm got it."""
    api, ref = run.api, takeover.obj.ref
    live = api.read_metadata(ref)
    if live and live.deleted and wait_until_gone(run, [live], run.timeout):
        raise ApiError(f"{ref} is being deleted with {takeover.owner.ref}; once it has gone, run the upgrade again")
    if live is None or live.deleted:
        api.apply(ref, _as_helm_writes_it(takeover, release), _HELM)
        run.narrator.warn(f"{ref} was deleted with {takeover.owner.ref}, so it was made again from the chart")
    elif was_taken_back(live):
        # Under another UID it has to be our remake or that controller's; hand_to_helm refuses a stranger's.
        is_ours = live.marks == release or any(owner.uid == takeover.owner.uid for owner in live.owners)
        hand_to_helm(api, takeover._replace(obj=live) if is_ours else takeover, release)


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
