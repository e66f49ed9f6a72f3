"""An object passes from Helm to a controller: the target drops it, and adds a custom resource that names it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from release_gc.execute.recreate import recreate
from release_gc.execute.run import Run
from release_gc.execute.upgrade.conflicts import retry_on_conflict
from release_gc.execute.upgrade.journal import is_kept
from release_gc.execute.wait import poll, wait_until_gone
from release_gc.helm.manifests import Document
from release_gc.kube.errors import Conflict
from release_gc.model.catalog import Catalog
from release_gc.model.fields import content, walk
from release_gc.model.objects import RELEASE_NAME, RELEASE_NAMESPACE, Obj, Ref

_CONTROLLER_SECONDS = 15


class Succession(NamedTuple):
    obj: Obj
    heir: Ref
    promised: bool  # the heir names it in a field that also names its kind, so one has to exist afterwards


def find_successions(catalog: Catalog, added: dict[Ref, Document], dropped: list[Obj]) -> Iterator[Succession]:
    resources = {ref: document for ref, document in sorted(added.items()) if ref.kind.is_custom}
    for obj in (obj for obj in dropped if not is_kept(obj)):
        words = (obj.kind.name.lower(), *(name for name in catalog.resources[obj.kind].short_names if len(name) > 2))
        found = []
        for ref, document in resources.items():
            paths = [path for path, value in walk(content(document.body)) if value == obj.name]
            if ref.namespace in ("", obj.namespace) and (paths or ref.name == obj.name):
                found.append(Succession(obj, ref, any(word in path for word in words for path in paths)))
        yield from sorted(found, key=lambda each: not each.promised)[:1]


def complete(run: Run, successions: list[Succession]) -> dict[Ref, str]:
    """Helm has spared the objects. Let the controller adopt each, or else make room for the controller's own."""
    seconds = min(run.timeout, _CONTROLLER_SECONDS)

    def unadopted() -> str:
        for obj in (each.obj for each in successions):
            live = run.api.read_metadata(obj.ref)
            if live and live.uid == obj.uid and live.owners == obj.owners:
                return f"a controller to adopt {obj.ref}"
        return ""

    def settle(succession: Succession) -> str:
        try:  # the controller may come at the last moment
            return retry_on_conflict(lambda: _settle(run, succession, seconds))
        except Conflict:
            run.fail(succession.obj.ref, "the upgrade dropped it, but something keeps writing to it")
            return "failed"

    poll(run, unadopted, seconds)
    return {each.obj.ref: settle(each) for each in successions}


def _settle(run: Run, succession: Succession, seconds: float) -> str:
    api, obj = run.api, succession.obj

    def comes_back() -> bool:
        return poll(run, lambda: "" if api.read_metadata(obj.ref) else f"a controller to make {obj.ref}", seconds)

    saved = api.read(obj.ref)
    live = Obj.of(obj.kind, saved["metadata"]) if saved else None
    if live is None and succession.promised and not comes_back():  # its controller wiped our keep before Helm saw it
        run.fail(obj.ref, f"it went during the upgrade, and no controller has made it again for {succession.heir}")
        return "failed"
    if live is None or saved is None or live.uid != obj.uid:
        return "replaced"
    if live.owners != obj.owners:
        if live.marked_by_helm:
            api.patch_metadata(obj.ref, obj.uid, {"annotations": {RELEASE_NAME: None, RELEASE_NAMESPACE: None}})
        return "adopted"
    api.delete(obj.ref, obj.uid, live.version)
    if wait_until_gone(run, [obj], run.timeout):
        run.fail(obj.ref, "the upgrade dropped it, but it has not gone")
        return "failed"
    if not succession.promised:
        return "removed"
    if comes_back():
        return "replaced"
    recreate(api, obj.ref, saved, [])
    run.narrator.warn(f"no controller took {obj.ref} over for {succession.heir}, so it was put back as it was")
    return "put back"
