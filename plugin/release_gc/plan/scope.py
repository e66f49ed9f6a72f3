"""Which releases a run is about."""

from __future__ import annotations

import difflib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from release_gc.helm.release import Release, State
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref, ReleaseId
from release_gc.model.plan import Problem, ReleaseSummary
from release_gc.model.wording import some
from release_gc.plan.facts.life import life_of
from release_gc.plan.facts.traces import known_as, known_in, known_releases
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease


@dataclass
class Scope:
    summaries: dict[ReleaseId, ReleaseSummary] = field(default_factory=dict)
    failures: list[Problem] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    not_found: list[Problem] = field(default_factory=list)
    unjudged: list[str] = field(default_factory=list)
    presumed: list[ReleaseId] = field(default_factory=list)  # names with no trace, which have yet to find something


def find_scope(planning: Planning, refused: Mapping[ReleaseId, Problem]) -> Scope:
    """Fills `planning.releases`."""
    request, scope = planning.request, Scope()
    for name in request.names or (ReleaseId(request.namespace, ""),):
        known = known_as(planning).get(name.name, []) if name.name else known_releases(planning)
        matches = [each for each in known if name.namespace in ("", each.namespace)]
        if name.name and not matches and name.namespace and (request.supplied or request.target):
            matches = [name]
        elif name.name and not matches and name.namespace and not request.ignore_not_found and name not in refused:
            matches = [name]
            scope.presumed.append(name)
        elif name.name and not matches and name not in refused:
            scope.not_found.append(not_found(planning, name))
        for release_id in (each for each in matches if each not in refused and each not in scope.summaries):
            _admit(planning, release_id, scope)
    scope.not_found += refused.values()
    for namespace in {each for release in planning.releases.values() for each in release.namespaces}:
        planning.view.want_all_kinds(namespace)  # for a user who may not list the whole cluster
    return scope


def not_found(planning: Planning, name: ReleaseId) -> Problem:
    known = known_in(planning).get(name.namespace, []) if name.namespace else known_releases(planning)
    nearby = sorted({each.name for each in known})
    nearest = difflib.get_close_matches(name.name, nearby, cutoff=0.5)
    elsewhere = [each.namespace for each in known_as(planning).get(name.name, ())]
    home = planning.view.by_ref.get(Ref(NAMESPACE, "", name.namespace))
    hints = [
        f"did you mean {some(nearest)}?" if nearest else f"there are: {some(nearby, 5)}." if nearby else "",
        f"It exists in namespace {some(elsewhere, 5)}." if elsewhere else "",
        "Its namespace is terminating: leave out NAME to see what holds it." if home and home.deleted else "",
    ]
    fallback = "if it has left something, give its chart with --chart, or leave out NAME"
    where = f"in namespace {name.namespace}" if name.namespace else "in any namespace"
    return Problem(f"release {name.name}", f"no trace of it {where}; {' '.join(filter(None, hints)) or fallback}")


def _admit(planning: Planning, release_id: ReleaseId, scope: Scope) -> None:
    view, request = planning.view, planning.request
    stored = view.history.releases.get(release_id)
    if stored and (flaws := list(stored.flaws())):
        scope.summaries[release_id] = ReleaseSummary(release_id, "unreadable", len(stored.records))
        advice = f"nothing of {release_id} is touched until that record is mended or deleted"
        scope.failures += [Problem(str(record.ref), f"{why}; {advice}") for record, why in flaws]
    elif stored and stored.state is State.IN_PROGRESS and not request.uninstall:
        scope.summaries[release_id] = ReleaseSummary(release_id, stored.status, len(stored.records))
        _leave_in_progress(stored, bool(request.names), scope)
    elif not request.names and (life := life_of(planning, release_id)).runs:
        scope.unjudged.append(f"{life.sign}. It counts as installed, and is judged only if it is named.")
    else:
        key = (ScopedRelease, release_id, request.uninstall, id(request.target))
        if key not in view.memo:
            view.memo[key] = ScopedRelease(release_id, view, request)
        planning.releases[release_id] = view.memo[key]
        scope.summaries[release_id] = _summary(view.memo[key])


def _leave_in_progress(release: Release, is_named: bool, scope: Scope) -> None:
    way_out = f"if Helm is no longer working on it, end it with: {shlex.quote(str(release.id))} --uninstall"
    problem = Problem(f"release {release.id}", f"it is {release.status}, so nothing of it is touched; {way_out}")
    if is_named:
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
