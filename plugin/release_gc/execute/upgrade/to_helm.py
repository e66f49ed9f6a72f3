"""Gives Helm an object that exists, under its UID: a controller's, or a departed release's."""

from __future__ import annotations

from release_gc.execute.run import Run
from release_gc.execute.upgrade.conflicts import retry_on_conflict
from release_gc.execute.upgrade.keep import keep_for_now, temporary_keep
from release_gc.execute.wait import wait_until_gone
from release_gc.helm.manifests import Document
from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError
from release_gc.model import kinds
from release_gc.model.fields import Json, content, mapping, mappings, text
from release_gc.model.note import NOTE
from release_gc.model.objects import MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, Obj, Ref, ReleaseId
from release_gc.plan.upgrade import marks
from release_gc.plan.upgrade.steps import Adoption, Takeover

CONTROLLER_REACTION = 1  # seconds
_HELM = "helm"
_OF_A_HOOK = ("helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy")


def hand_to_helm(api: Api, takeover: Takeover, release: ReleaseId) -> None:
    """Detaching is not enough: the old owner's fields would linger, and Helm 4 would meet them as conflicts."""
    ref, uid = takeover.obj.ref, takeover.obj.uid
    wanted = _as_helm_writes_it(ref, takeover.document, release)
    # In the write that detaches it, or a rollback after a crash would delete it.
    keep = (
        {RESOURCE_POLICY: "keep"} if marks.is_kept(takeover.obj) else temporary_keep(marks.taken_from(takeover.owner))
    )
    annotations = {**({} if takeover.document.is_kept else keep), **wanted["metadata"]["annotations"]}

    def write() -> None:
        live = _still(api, takeover.obj)
        metadata = {**wanted["metadata"], "annotations": annotations, "resourceVersion": live.version}
        if ref.kind in kinds.STORED_DATA:  # the chart's spec lacks what ties it to its disk
            api.patch_metadata(ref, uid, {**metadata, "ownerReferences": None}, _HELM)
            return
        api.replace(ref, {**wanted, "metadata": {**metadata, "uid": uid}}, _HELM)
        entries = mappings(api.apply(ref, wanted, _HELM), "metadata", "managedFields")
        applied = [each for each in entries if text(each, "operation") == "Apply" and each["manager"] == _HELM]
        api.patch_metadata(ref, uid, {"managedFields": applied})

    retry_on_conflict(write)


def adopt(api: Api, adoption: Adoption, release: ReleaseId) -> None:
    """Helm takes an object that bears the release's marks. They are written in its name, as evidence expects."""
    obj, document, _ = adoption
    annotations = {**dict.fromkeys((*_OF_A_HOOK, NOTE)), **_marks(release)}

    def write() -> None:
        live = _still(api, obj)
        if live.marks not in (obj.marks, release):
            raise ApiError(f"{obj.ref} became release {live.marks}'s meanwhile")
        changes = {"resourceVersion": live.version, "labels": {MANAGED_BY: "Helm"}, "annotations": annotations}
        api.patch_metadata(obj.ref, obj.uid, changes, _HELM)

    retry_on_conflict(write)
    if not document.is_kept:  # or the rollback of a failed upgrade would delete it
        keep_for_now(api, obj, marks.TO_STAY)
    if obj.kind.is_custom or obj.kind == kinds.CRD:  # Helm 3 would leave the old content of such an object
        create_from_chart(api, obj.ref, document, release)


def create_from_chart(api: Api, ref: Ref, document: Document, release: ReleaseId) -> None:
    api.apply(ref, _as_helm_writes_it(ref, document, release), _HELM)


def was_taken_back(live: Obj | None) -> bool:
    """The old owner's controller still runs, and has written to the object again."""
    if live is None or live.kind in kinds.STORED_DATA:
        return bool(live and live.owners)
    return bool(live.owners) or any(each.wrote_content and not each.is_helm for each in live.managers)


def secure(run: Run, takeover: Takeover, release: ReleaseId) -> None:
    """Undo what the old owner's controller has done to the object since Helm got it."""
    api, ref = run.api, takeover.obj.ref
    live = api.read_metadata(ref)
    if live and live.deleted and wait_until_gone(run, [live], run.timeout):
        raise ApiError(f"{ref} is being deleted with {takeover.owner.ref}; once it has gone, run the upgrade again")
    if live is None or live.deleted:
        create_from_chart(api, ref, takeover.document, release)
        run.narrator.warn(f"{ref} was deleted with {takeover.owner.ref}, so it was made again from the chart")
    elif was_taken_back(live):
        # Under another UID it has to be our remake or that controller's; hand_to_helm refuses a stranger's.
        is_ours = live.marks == release or any(owner.uid == takeover.owner.uid for owner in live.owners)
        hand_to_helm(api, takeover._replace(obj=live) if is_ours else takeover, release)


def _still(api: Api, obj: Obj) -> Obj:
    live = api.read_metadata(obj.ref)
    if live is None or live.uid != obj.uid:
        raise ApiError(f"{obj.ref} was deleted or replaced meanwhile; run the upgrade again")
    return live


def _marks(release: ReleaseId) -> dict[str, str]:
    return {RELEASE_NAME: release.name, RELEASE_NAMESPACE: release.namespace}


def _as_helm_writes_it(ref: Ref, document: Document, release: ReleaseId) -> Json:
    body = document.body
    metadata = {
        "name": ref.name,
        **({"namespace": ref.namespace} if ref.namespace else {}),
        "labels": {**mapping(body, "metadata", "labels"), MANAGED_BY: "Helm"},
        "annotations": {**mapping(body, "metadata", "annotations"), **_marks(release)},
    }
    return {"apiVersion": document.api_version, "kind": ref.kind.name, "metadata": metadata, **content(body)}
