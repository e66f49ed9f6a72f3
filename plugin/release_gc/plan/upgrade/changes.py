"""An upgrade's plan as the lines that the user approves."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.objects import RESOURCE_POLICY
from release_gc.model.outcome import Change
from release_gc.model.plan import Item
from release_gc.plan.order import cascade_of
from release_gc.plan.upgrade.steps import Succession, UpgradePlan

REMOVE, REPLACE, KEEP, TAKE_OVER, HAND_OVER, PUT_BACK = (
    "remove",
    "replace",
    "keep",
    "take over",
    "hand over",
    "put back",
)


def changes_of(upgrade: UpgradePlan, chart: str) -> Iterator[Change]:
    plan, verb = upgrade.plan, "upgrade" if upgrade.base else "install"
    handed_over = {each.obj.uid for each in upgrade.successions}
    rooms = cascade_of(plan, (item for item in plan.removals if item.obj.uid in handed_over))
    if_room_is_made = {item.obj.uid for item in rooms}
    yield Change(verb, None, f"helm {verb}s {upgrade.release} from {chart}")
    for item in (item for item in plan.removals if item.obj.uid not in handed_over):
        why = _why_it_goes(item) + ("; only if room is made" if item.obj.uid in if_room_is_made else "")
        yield Change(REPLACE if item.obj.uid in upgrade.renewed else REMOVE, item.obj.ref, why)
    for obj, _, owner in upgrade.takeovers:
        yield Change(TAKE_OVER, obj.ref, f"from {owner.ref}; it keeps its UID")
    for obj, _, release in upgrade.adoptions:
        yield Change(TAKE_OVER, obj.ref, f"left by release {release}; it keeps its UID")
    yield from (Change(HAND_OVER, each.obj.ref, _handover(upgrade, each)) for each in upgrade.successions)
    yield from (Change(PUT_BACK, ref, "an upgrade that was broken off deleted it") for ref, _ in upgrade.lost)
    for item in (item for item in plan.items if not item.goes and item.obj.uid not in handed_over):
        yield Change(KEEP, item.obj.ref, f"{item.holds[0].detail}; to remove it: {_next_step(item)}")
    for obj in (obj for obj in upgrade.spared if obj.uid not in handed_over and obj.uid not in plan.by_uid):
        yield Change(KEEP, obj.ref, "the new chart drops it, but it could not be judged")
    yield from (Change(KEEP, obj.ref, f"dropped, but it has {RESOURCE_POLICY}: keep") for obj in upgrade.kept)


def _why_it_goes(item: Item) -> str:
    doubt = f"; only likely: {item.doubt}" if item.doubt else ""
    return f"{'LOSES DATA: ' if item.loses_data else ''}{item.evidence[0].detail}{doubt}"


def _next_step(item: Item) -> str:
    return item.way_out or item.holds[0].rule.remedy


def _handover(upgrade: UpgradePlan, succession: Succession) -> str:
    if succession.obj not in upgrade.drops:
        return f"kept for the controller of {succession.heir}, and never deleted"
    afterwards = ", and put back if none takes its place" if succession.promised else ""
    return f"for the controller of {succession.heir} to adopt; if it does not, deleted to make room{afterwards}"
