"""The reasons to leave a candidate alone. Each is a function from a Candidate to Holds, and stands in one list."""

from __future__ import annotations

from release_gc.model import hold_rules
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.guards import (
    age,
    cascade,
    classes,
    contents,
    data,
    finalizer,
    gitops,
    history,
    in_use,
    other_release,
    owner,
    partial_view,
    selection,
    system,
)
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind

# Is it the release's at all? Moot for an object that is in scope because it is stuck.
IDENTITY = (system.check, other_release.check, gitops.check, age.check)
# Does anything still need it? Moot once its deletion has begun.
NEED = (owner.check, in_use.check, data.check)
ALWAYS = (
    partial_view.check,
    classes.check,
    selection.check,
    cascade.check,
    contents.check,
    finalizer.check,
    history.check,
)


def holds_on(planning: Planning, candidate: Candidate) -> list[Hold]:
    holds: list[Hold] = []
    for guard in (*(() if candidate.is_deleting else IDENTITY), *(() if candidate.obj.deleted else NEED), *ALWAYS):
        try:
            holds += guard(planning, candidate)
        except Blind as blind:
            holds.append(Hold(hold_rules.UNKNOWN, str(blind)))
    return [*candidate.best.holds, *holds]
