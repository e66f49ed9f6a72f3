"""The history is the evidence for what is left, so it stays while the release runs or any of that is in doubt."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.plan.facts.partial_views import decisive_gap
from release_gc.plan.facts.unread import unread_objects
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.guards.classes import is_kept
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    release, is_memory = candidate.best.release, candidate.best.rule.is_memory
    if release is None or not candidate.is_history or not (is_memory or "history" in planning.request.include):
        return
    yield from _while_needed(planning, release)
    if is_memory:
        for obj in planning.found(release):
            if not planning.candidates[obj.uid].best.rule.is_hint and obj.uid != candidate.obj.uid:
                yield Hold(hold_rules.HISTORY, "the release has left something", obj)
    elif release.stored and candidate.best.revision == release.stored.revisions[-1].number:
        for revision in release.stored.revisions[:-1]:  # without the newest, the others would look installed
            if revision.record.uid in planning.candidates:
                yield Hold(hold_rules.IN_USE, f"revision {revision.number} stays", revision.record)


@once_per_pass
def _while_needed(planning: Planning, release: ScopedRelease) -> list[Hold]:
    holds = [Hold(hold_rules.UNKNOWN, str(gap)) for gap in [decisive_gap(planning, release.id.namespace)] if gap]
    if release.id in planning.request.failed.values():
        holds.append(Hold(hold_rules.FAILED, "a removal did not finish, and the next run needs the history"))
    for problem in unread_objects(planning.view, release)[:1]:
        holds.append(Hold(hold_rules.UNKNOWN, f"it names {problem.what}, which could not be read"))
    for other in (planning.candidates[obj.uid] for obj in planning.found(release)):
        obj = other.obj
        if not other.is_history and obj.kind not in (kinds.CRD, kinds.NAMESPACE):
            holds.append(Hold(hold_rules.UNKNOWN, f"{obj.ref} could not be judged", obj, _is_unknown))
        if obj.kind in kinds.WORKLOADS and release.has_marked(obj) and not is_kept(other):
            holds.append(Hold(hold_rules.RUNNING, f"{obj.ref} stays, so the release is not gone", obj))
        if 0 < release.lifetime.end < obj.created and (release.has_marked(obj) or release.wrote_hook(obj)):
            holds.append(Hold(hold_rules.AGE, f"only the history shows that {obj.ref} came later", obj, _is_its_age))
    return holds


def _is_unknown(cause: hold_rules.HoldRule) -> bool:
    return cause is hold_rules.UNKNOWN


def _is_its_age(cause: hold_rules.HoldRule) -> bool:
    return cause is hold_rules.AGE
