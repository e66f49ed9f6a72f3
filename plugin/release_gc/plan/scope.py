"""Which releases a run is about, and how much of the cluster has to be indexed for them."""

from __future__ import annotations

import difflib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from release_gc.helm.release import Release, State
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref, ReleaseId
from release_gc.model.plan import Problem, ReleaseSummary
from release_gc.model.wording import some
from release_gc.plan.request import Request, Supplied
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import EVERYWHERE, View


@dataclass
class Scope:
    releases: list[ScopedRelease] = field(default_factory=list)
    summaries: list[ReleaseSummary] = field(default_factory=list)
    failures: list[Problem] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    not_found: list[Problem] = field(default_factory=list)


def find_scope(view: View, request: Request) -> Scope:
    scope = Scope()
    known = sorted({*view.history.releases, *_traces(view, request)})
    for name in request.names or (ReleaseId(request.namespace, ""),):
        matches = [each for each in known if name.namespace in ("", each.namespace) and name.name in ("", each.name)]
        if name.name and not matches and request.supplied:
            matches = [name]
        if name.name and not matches:
            scope.not_found.append(_not_found(view, name, known))
        for release_id in matches:
            _admit(view, request, release_id, scope)
    _want_index(view, request, scope)
    return scope


def _traces(view: View, request: Request) -> Iterator[ReleaseId]:
    """Releases that live on in marks or notes. A noted namespace counts only for someone who asks for it."""
    for release_id, objects in view.marked.items():
        if release_id.namespace and any(obj.marked_by_helm for obj in objects):
            yield release_id
    for release_id, objects in view.noted.items():
        if "namespace" in request.include or any(obj.kind != NAMESPACE for obj in objects):
            yield release_id


def _admit(view: View, request: Request, release_id: ReleaseId, scope: Scope) -> None:
    if any(each.id == release_id for each in scope.summaries):
        return
    stored = view.history.releases.get(release_id)
    flaws = list(stored.flaws()) if stored else []
    if flaws or (stored and stored.state is State.IN_PROGRESS and not request.uninstall):
        assert stored
        scope.summaries.append(
            ReleaseSummary(release_id, "unreadable" if flaws else stored.status, len(stored.records))
        )
        for record, why in flaws:
            advice = f"nothing of {release_id} is touched until that record is mended or deleted"
            scope.failures.append(Problem(str(record.ref), f"{why}; {advice}"))
        if not flaws:
            _leave_in_progress(stored, request, scope)
        return
    supplied = request.supplied or Supplied()
    key = (ScopedRelease, release_id, request.uninstall)
    if key not in view.memo:
        view.memo[key] = ScopedRelease(release_id, stored, view.catalog, supplied, request.uninstall)
    scope.releases.append(view.memo[key])
    scope.summaries.append(_summary(view.memo[key]))


def _leave_in_progress(release: Release, request: Request, scope: Scope) -> None:
    way_out = f"if Helm is no longer working on it, end it with: {shlex.quote(str(release.id))} --uninstall"
    problem = Problem(f"release {release.id}", f"it is {release.status}, so nothing of it is touched; {way_out}")
    if request.names:
        scope.failures.append(problem)
    else:
        scope.remarks.append(str(problem))


def _summary(release: ScopedRelease) -> ReleaseSummary:
    stored = release.stored
    if stored is None or stored.newest is None:
        return ReleaseSummary(release.id, "no history")
    changed = release.lifetime.end or stored.newest.record.created
    newest = stored.newest.record.uid
    return ReleaseSummary(release.id, stored.status, len(stored.records), changed, release.to_uninstall, newest)


def _not_found(view: View, name: ReleaseId, known: list[ReleaseId]) -> Problem:
    nearby = sorted({each.name for each in known if name.namespace in ("", each.namespace)})
    nearest = difflib.get_close_matches(name.name, nearby, cutoff=0.5)
    elsewhere = [each.namespace for each in known if each.name == name.name]
    home = view.by_ref.get(Ref(NAMESPACE, "", name.namespace))
    hints = [
        f"did you mean {some(nearest)}?" if nearest else f"there are: {some(nearby, 5)}." if nearby else "",
        f"It exists in namespace {some(elsewhere, 5)}." if elsewhere else "",
        "Its namespace is terminating: leave out NAME to see what holds it." if home and home.deleted else "",
    ]
    fallback = "after a plain uninstall, leave out NAME, or give its manifests with --from"
    where = f"in namespace {name.namespace}" if name.namespace else "in any namespace"
    return Problem(f"release {name.name}", f"no trace of it {where}; {' '.join(filter(None, hints)) or fallback}")


def _want_index(view: View, request: Request, scope: Scope) -> None:
    """A whole history says where to look. Without one, marks and notes may be anywhere."""
    lacks_history = scope.not_found or any(release.stored is None for release in scope.releases)
    if lacks_history or request.uninstall or not request.names or not request.namespace:
        view.want_all_kinds(EVERYWHERE)
    elif not all(release.has_whole_history for release in scope.releases):
        view.want_all_kinds(EVERYWHERE, only_marked=True)
    for namespace in {*request.namespaces, *(each for release in scope.releases for each in release.namespaces)}:
        view.want_all_kinds(namespace)
