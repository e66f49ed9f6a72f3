"""One pass: find the releases, gather evidence, apply the guards, spread the holds."""

from __future__ import annotations

from release_gc.model import kinds
from release_gc.model.plan import Plan, Problem
from release_gc.model.wording import count, some
from release_gc.plan import by_helm
from release_gc.plan.doubts import raise_doubts
from release_gc.plan.evidence import gather
from release_gc.plan.facts.unread import missing_objects, unread_objects
from release_gc.plan.findings import Hold
from release_gc.plan.guards import holds_on
from release_gc.plan.guards.age import prefer_timely_evidence
from release_gc.plan.items import build_items
from release_gc.plan.planning import Planning
from release_gc.plan.request import Request
from release_gc.plan.scope import find_scope
from release_gc.plan.spread import spread
from release_gc.plan.view import Blind, View

_NEAREST_USER_FIRST = {kind: rank for rank, kind in enumerate(kinds.WORKLOADS, 1)}


def make_plan(view: View, request: Request) -> Plan | None:
    """None means that `view.wants` has to be fetched first."""
    scope = find_scope(view, request)
    planning = Planning(view, request, scope.releases)
    if not view.wants:
        gather(planning)
    if view.wants:
        return None
    raise_doubts(planning)
    prefer_timely_evidence(planning)
    candidates = sorted(planning.candidates.values(), key=lambda candidate: candidate.obj.ref)
    holds = {each.obj.uid: sorted(holds_on(planning, each), key=_reading_order) for each in candidates}
    verdicts = spread(
        planning, {each.obj.uid: by_helm.binding_holds(planning, each, holds[each.obj.uid]) for each in candidates}
    )
    items = build_items(planning, holds, verdicts)
    unread = [problem for release in scope.releases for problem in unread_objects(view, release)]
    plan = Plan(
        releases=tuple(scope.summaries),
        items=tuple(items),
        missing=tuple(each for release in scope.releases for each in missing_objects(view, release)),
        unknown=(*_blind_spots(view), *unread),
        failures=(*scope.failures, *_unread_failure(unread)),
        remarks=(*scope.remarks, *by_helm.remarks(planning, items, holds, verdicts)),
        not_found=tuple(scope.not_found),
        obstacles=tuple(by_helm.obstacles(items)),
        looked_at=f"{count(len(view.by_uid), 'object')} of {count(len(view.catalog.indexable), 'kind')}",
        now=view.now,
    )
    return None if view.wants else plan


def _reading_order(hold: Hold) -> tuple[int, str]:
    return (_NEAREST_USER_FIRST.get(hold.by.kind, 0), hold.detail) if hold.by else (-1, "")


def _unread_failure(unread: list[Problem]) -> list[Problem]:
    if not unread:
        return []
    return [Problem(some([each.what for each in unread]), f"named by the history, but unreadable: {unread[0].why}")]


def _blind_spots(view: View) -> list[Problem]:
    """A confined user is refused a hundred lists, which is one fact."""
    gaps: list[Blind] = sorted(view.gaps(), key=lambda gap: gap.what)
    refused = [gap for gap in gaps if gap.forbidden]
    problems = [Problem(gap.what, gap.why) for gap in gaps if not gap.forbidden or len(refused) <= 3]
    if len(refused) > 3:
        problems.append(Problem(some(list(dict.fromkeys(gap.what for gap in refused))), refused[0].why))
    return list(dict.fromkeys(problems))
