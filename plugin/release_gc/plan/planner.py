"""One pass: find the releases, gather evidence, apply the guards, spread the holds."""

from __future__ import annotations

from collections.abc import Mapping

from release_gc.model import kinds
from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Plan, Problem
from release_gc.model.wording import count, some
from release_gc.plan import by_helm, remarks, stand_ins
from release_gc.plan.doubts import raise_doubts
from release_gc.plan.evidence import gather
from release_gc.plan.facts.unread import missing_objects, unread_objects
from release_gc.plan.facts.users import want_possible_users
from release_gc.plan.findings import Hold
from release_gc.plan.guards import holds_on
from release_gc.plan.guards.age import prefer_timely_evidence
from release_gc.plan.items import build_items
from release_gc.plan.planning import Planning
from release_gc.plan.request import Request
from release_gc.plan.scope import Scope, find_scope
from release_gc.plan.spread import spread
from release_gc.plan.uninstall_order import uninstall_order
from release_gc.plan.view import EVERYWHERE, Blind, View

_NEAREST_USER_FIRST = {kind: rank for rank, kind in enumerate(kinds.WORKLOADS, 1)}


def make_plan(view: View, request: Request) -> Plan | None:
    """None means that `view.wants` has to be fetched first."""
    for namespace in (EVERYWHERE, *request.namespaces):  # an object of any kind, anywhere, may use a leftover
        view.want_all_kinds(namespace)
    found = None if view.wants else _find_candidates(view, request, {})
    plan = found and _judge(*found)
    return None if view.wants else plan


def _find_candidates(
    view: View, request: Request, refused: Mapping[ReleaseId, Problem]
) -> tuple[Planning, Scope] | None:
    planning = Planning(view, request)
    scope = find_scope(planning, refused)
    if not view.wants:
        gather(planning)
    unfounded = {} if view.wants else stand_ins.unfounded(planning, scope)
    if view.wants:
        want_possible_users(planning)  # in the same round, which saves a whole pass
        return None
    return _find_candidates(view, request, {**refused, **unfounded}) if unfounded else (planning, scope)


def _judge(planning: Planning, scope: Scope) -> Plan | None:
    view, releases = planning.view, planning.releases.values()
    raise_doubts(planning)
    prefer_timely_evidence(planning)
    candidates = sorted(planning.candidates.values(), key=lambda candidate: candidate.obj.ref)
    holds = {each.obj.uid: sorted(holds_on(planning, each), key=_reading_order) for each in candidates}
    if view.wants:
        return None
    binding = {each.obj.uid: by_helm.binding_holds(planning, each, holds[each.obj.uid]) for each in candidates}
    verdicts = spread(planning, binding)
    items = build_items(planning, holds, verdicts)
    going = {item.obj.uid for item in items if item.goes}
    unread = [problem for release in releases for problem in unread_objects(view, release)]
    missing = (each for release in releases for each in missing_objects(view, release))
    stand_ins.comment(planning, scope)
    ordered = uninstall_order(planning) if planning.request.uninstall else []
    summaries = {**{each.id: scope.summaries[each.id] for each in ordered}, **scope.summaries}
    return Plan(
        releases=tuple(summaries.values()),
        items=tuple(items),
        missing=tuple(each for each in missing if not remarks.is_excluded(planning, each.ref)),
        dead_calls=tuple(remarks.dead_calls(planning, going)),
        failures=(*scope.failures, *_unread_failure(unread)),
        remarks=(
            *scope.remarks,
            *by_helm.remarks(planning, items, holds, verdicts),
            *remarks.stranded_finalizers(planning, going),
        ),
        not_found=tuple(scope.not_found),
        obstacles=tuple(by_helm.obstacles(planning, items, verdicts)),
        unjudged=(*scope.unjudged, *remarks.unjudged(planning)),
        unknown=(*blind_spots(view), *unread),
        looked_at=f"{count(len(view.by_uid), 'object')} of {count(len(view.catalog.indexable), 'kind')}",
        now=view.now,
    )


def _reading_order(hold: Hold) -> tuple[int, str]:
    return (_NEAREST_USER_FIRST.get(hold.by.kind, 0), hold.detail) if hold.by else (-1, "")


def _unread_failure(unread: list[Problem]) -> list[Problem]:
    if not unread:
        return []
    return [Problem(some([each.what for each in unread]), f"named by the history, but unreadable: {unread[0].why}")]


def blind_spots(view: View) -> list[Problem]:
    """A confined user is refused a hundred lists, which is one fact."""
    gaps: list[Blind] = sorted(view.gaps(), key=lambda gap: gap.what)
    refused = [gap for gap in gaps if gap.forbidden]
    problems = [Problem(gap.what, gap.why) for gap in gaps if not gap.forbidden or len(refused) <= 3]
    if len(refused) > 3:
        problems.append(Problem(some(list(dict.fromkeys(gap.what for gap in refused))), refused[0].why))
    return list(dict.fromkeys(problems))
