"""Ends a release and keeps its history: through Helm, or by marking its record."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum

from release_gc.actions.hook_watch import HookWatch
from release_gc.actions.session import Session
from release_gc.helm.program import Helm, HelmResult
from release_gc.helm.records import DRIVERS, RecordError, as_uninstalled
from release_gc.helm.release import Release, Revision
from release_gc.kube.errors import ApiError, Conflict
from release_gc.model.fields import text
from release_gc.model.objects import Ref
from release_gc.model.wording import some

_TIMED_OUT = re.compile(r"timed out|deadline exceeded")
# Helm's words, in 3 and 4, once the pre-delete hooks have passed and its manifest is the trouble.
_MANIFEST_TROUBLE = "failed to delete release"


class Ending(Enum):
    BY_HELM = "Helm deleted the manifest's objects"
    MARKED = "the manifest's objects are now leftovers"
    FAILED = "failed"


def uninstall(session: Session, release: Release) -> Ending:
    newest = release.newest
    assert newest
    try:
        if session.helm and not session.settings.no_helm and release.is_stored_at_home:
            if ending := _with_helm(session, session.helm, newest):
                return ending
        elif _delete_hooks(session, newest) and not session.settings.no_hooks:
            session.narrator.warn(f"the delete hooks of {release.id} are not run, since Helm is not called")
        for chain in release.chains:
            _mark_uninstalled(session, chain[-1])
    except (ApiError, RecordError) as error:
        session.fail(f"release {release.id}", f"could not be uninstalled: {error}")
        return Ending.FAILED
    return Ending.MARKED


def _with_helm(session: Session, helm: Helm, newest: Revision) -> Ending | None:
    """None where Helm cannot delete its own manifest."""
    what = f"release {newest.release}"
    hooks = [] if session.settings.no_hooks else _delete_hooks(session, newest)
    watch = HookWatch(session.api, hooks)
    result = _call(session, helm, newest, watch.glance, hooks=not session.settings.no_hooks)
    if not result.ok and hooks and _MANIFEST_TROUBLE not in result.errors:
        watch.look()
        named = [ref for ref in hooks if ref.name in re.split(r"[^\w.-]+", result.complaint)]
        which = some([str(ref) for ref in watch.failed or named or watch.running[-1:] or hooks])
        timed_out = _TIMED_OUT.search(result.errors) and result.seconds >= session.settings.timeout
        has_ended = _has_ended(session, newest)
        if watch.failed or not timed_out:
            meaning = "so the leftovers and the history stay" if has_ended else "which may be a veto"
            why = f"delete hook {which} did not succeed, {meaning} ({result.complaint})"
            session.fail(what, f"{why}; to go on regardless, add --no-hooks")
            return Ending.FAILED
        session.narrator.warn(f"hook {which} outlasted --timeout, and is skipped")
        if not has_ended:
            result = _call(session, helm, newest, lambda: None, hooks=False)
    if result.ok or _has_ended(session, newest):
        return Ending.BY_HELM
    if _MANIFEST_TROUBLE in result.errors:
        session.narrator.warn(f"Helm cannot delete the manifest of {newest.release}, so release-gc does")
        return None
    session.fail(what, f"helm uninstall failed: {result.complaint}; --no-helm goes without Helm")
    return Ending.FAILED


def _call(session: Session, helm: Helm, newest: Revision, meanwhile: Callable[[], None], hooks: bool) -> HelmResult:
    timeout, release = session.settings.timeout, newest.release

    def tick() -> None:
        session.narrator.progress(f"waiting for helm uninstall {release.name}")
        meanwhile()

    options = ["--namespace", release.namespace, "--keep-history", "--timeout", f"{timeout:.3f}s"]
    return helm.run(
        ["uninstall", *options, *([] if hooks else ["--no-hooks"]), "--", release.name],
        driver=DRIVERS[newest.record.kind],
        limit=timeout * (len(newest.hooks) + 1) + 300,  # Helm bounds each hook by itself
        tick=tick,
    )


def _delete_hooks(session: Session, newest: Revision) -> list[Ref]:
    entries = (entry for entry in newest.entries if entry.is_delete_hook)
    return [session.api.catalog.place(entry.document.ref, newest.release.namespace) for entry in entries]


def _has_ended(session: Session, newest: Revision) -> bool:
    record = session.api.read_metadata(newest.record.ref)
    return record is None or record.labels.get("status") == "uninstalled"


def _mark_uninstalled(session: Session, head: Revision) -> None:
    """First, not last: from here on a plain run can finish the job."""
    body = session.api.read(head.record.ref)
    if body is None or text(body, "metadata", "labels", "status") == "uninstalled":
        return
    if text(body, "metadata", "uid") != head.record.uid:
        raise RecordError("it was installed again meanwhile")
    try:
        session.api.replace(head.record.ref, as_uninstalled(head.record.kind, body, session.api.client.now()))
    except Conflict:
        if not _has_ended(session, head):
            raise
