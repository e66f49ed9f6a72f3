"""Ends a release and keeps its history: through Helm, or by marking its record."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum

from release_gc.execute.hook_watch import HookWatch
from release_gc.execute.run import Run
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


def uninstall(run: Run, release: Release, helm: Helm | None, run_hooks: bool) -> Ending:
    newest = release.newest
    assert newest
    try:
        if helm and release.is_stored_at_home:
            if ending := _with_helm(run, helm, newest, run_hooks):
                return ending
        elif _delete_hooks(run, newest) and run_hooks:
            run.narrator.warn(f"the delete hooks of {release.id} are not run, since Helm is not called")
        for chain in release.chains:
            _mark_uninstalled(run, chain[-1])
    except (ApiError, RecordError) as error:
        run.fail(f"release {release.id}", f"could not be uninstalled: {error}")
        return Ending.FAILED
    return Ending.MARKED


def _with_helm(run: Run, helm: Helm, newest: Revision, run_hooks: bool) -> Ending | None:
    """None where Helm cannot delete its own manifest."""
    what = f"release {newest.release}"
    hooks = _delete_hooks(run, newest) if run_hooks else []
    watch = HookWatch(run.api, hooks)
    result = _call(run, helm, newest, watch.glance, hooks=run_hooks)
    if not result.ok and hooks and _MANIFEST_TROUBLE not in result.errors:
        watch.look()
        named = [ref for ref in hooks if ref.name in re.split(r"[^\w.-]+", result.complaint)]
        which = some([str(ref) for ref in watch.failed or named or watch.running[-1:] or hooks])
        timed_out = _TIMED_OUT.search(result.errors) and result.seconds >= run.timeout
        has_ended = _has_ended(run, newest)
        if watch.failed or not timed_out:
            meaning = "so the leftovers and the history stay" if has_ended else "which may be a veto"
            why = f"delete hook {which} did not succeed, {meaning} ({result.complaint})"
            run.fail(what, f"{why}; to go on regardless, add --no-hooks")
            return Ending.FAILED
        run.narrator.warn(f"hook {which} outlasted --timeout, and is skipped")
        if not has_ended:
            result = _call(run, helm, newest, lambda: None, hooks=False)
    if result.ok or _has_ended(run, newest):
        return Ending.BY_HELM
    if _MANIFEST_TROUBLE in result.errors:
        run.narrator.warn(f"Helm cannot delete the manifest of {newest.release}, so release-gc does")
        return None
    run.fail(what, f"helm uninstall failed: {result.complaint}; --no-helm goes without Helm")
    return Ending.FAILED


def _call(run: Run, helm: Helm, newest: Revision, meanwhile: Callable[[], None], hooks: bool) -> HelmResult:
    timeout, release = run.timeout, newest.release

    def tick() -> None:
        run.narrator.progress(f"waiting for helm uninstall {release.name}")
        meanwhile()

    options = ["--namespace", release.namespace, "--keep-history", "--timeout", f"{timeout:.3f}s"]
    return helm.run(
        ["uninstall", *options, *([] if hooks else ["--no-hooks"]), "--", release.name],
        driver=DRIVERS[newest.record.kind],
        limit=timeout * (len(newest.hooks) + 1) + 300,  # Helm bounds each hook by itself
        tick=tick,
    )


def _delete_hooks(run: Run, newest: Revision) -> list[Ref]:
    entries = (entry for entry in newest.entries if entry.is_delete_hook)
    return [run.api.catalog.place(entry.document.ref, newest.release.namespace) for entry in entries]


def _has_ended(run: Run, newest: Revision) -> bool:
    record = run.api.read_metadata(newest.record.ref)
    return record is None or record.labels.get("status") == "uninstalled"


def _mark_uninstalled(run: Run, head: Revision) -> None:
    """First, not last: from here on a plain run can finish the job."""
    body = run.api.read(head.record.ref)
    if body is None or text(body, "metadata", "labels", "status") == "uninstalled":
        return
    if text(body, "metadata", "uid") != head.record.uid:
        raise RecordError("it was installed again meanwhile")
    try:
        run.api.replace(head.record.ref, as_uninstalled(head.record.kind, body, run.api.client.now()))
    except Conflict:
        if not _has_ended(run, head):
            raise
