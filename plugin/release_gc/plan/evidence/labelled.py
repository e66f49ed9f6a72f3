"""A program made the object while the release ran, with the release's labels, where its accounts were allowed to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.made import LONGEST_SHUTDOWN, by_maker, is_program
from release_gc.plan.facts.profile import Workload, may_create, profile_of, workloads_of
from release_gc.plan.facts.programs import fit
from release_gc.plan.facts.rbac import live_workloads, still_runs
from release_gc.plan.facts.specs import selector_of
from release_gc.plan.findings import Finding, Hold, Rule, conditions
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

LABELLED = Rule("labelled", from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.departed:
        by_label = _by_label(planning, release.id.namespace)
        workloads = workloads_of(planning, release) if by_label else []
        made = {obj.uid: (obj, manager) for obj, manager in by_label.get(("", release.id.name), ())}
        for selector in filter(None, (selector_of(each.body) for each in workloads)):
            rarest = min((by_label.get((key, str(value)), []) for key, value in selector.items()), key=len)
            made.update((obj.uid, (obj, manager)) for obj, manager in rarest if selector.items() <= obj.labels.items())
        yield from filter(None, (_judge(planning, release, workloads, *pair) for pair in made.values()))


@once_per_pass
def _by_label(planning: Planning, namespace: str) -> dict[tuple[str, str], list[tuple[Obj, str]]]:
    """The instance label also stands under an empty key."""
    found = defaultdict(list)
    for manager, objects in by_maker(planning, namespace).items():
        for obj in (each for each in objects if each.labels):
            for label in (("", obj.instance), *obj.labels.items()):
                found[label].append((obj, manager))
    return found


def _judge(
    planning: Planning, release: ScopedRelease, workloads: list[Workload], obj: Obj, manager: str
) -> Finding | None:
    life = release.lifetime
    until = life.end and life.end + LONGEST_SHUTDOWN
    if obj.created < life.start or 0 < until < obj.created or obj.marks not in (None, release.id):
        return None
    allowed = [each for each in workloads if may_create(planning, release, each, obj)]
    if not allowed or obj.instance not in ("", release.id.name):
        return None
    # The same program may run for another release too, and then the labels tell whose this is.
    if not fit(manager, profile_of(planning, release).programs) and still_runs(planning, manager):
        return None
    doubts = (
        (not is_program(manager), f"anyone may have written it through {manager or 'a client without a name'}"),
        (any(each.applied for each in obj.managers), "it was applied, as a deployer would"),
        (obj.kind == kinds.SECRET, "a Secret may have been saved there by a user"),
    )
    doubt = next((why for applies, why in doubts if applies), "")
    writers = () if obj.kind in kinds.WORKLOADS else tuple(each.ref for each in allowed)
    source = next((each.live for each in allowed), None) if all(each.live for each in allowed) else None
    detail = f"made by {manager or 'a program'} with the release's labels"
    holds = conditions(_while_others_share_them(planning, obj))
    return Finding(obj, release, LABELLED, detail, doubt, holds, dropped=until, source=source, writers=writers)


def _while_others_share_them(planning: Planning, obj: Obj) -> Iterator[Hold]:
    for workload, body in live_workloads(planning):
        selector = selector_of(body)
        is_beside = workload.namespace == obj.namespace and workload.uid != obj.uid
        if is_beside and selector and selector.items() <= obj.labels.items():
            yield Hold(hold_rules.IN_USE, f"it has the labels of {workload.ref.label(obj.namespace)}", workload)
