"""Follows deleted objects to their end, and frees those that --remove-finalizer is meant for."""

from __future__ import annotations

import time
from collections.abc import Callable

from release_gc.actions.edits import remove_finalizers
from release_gc.actions.session import Session
from release_gc.actions.wait import wait_until_gone
from release_gc.kube.errors import ApiError
from release_gc.model.objects import Obj, ReleaseId
from release_gc.model.plan import Item, Plan
from release_gc.model.times import format_span
from release_gc.model.wording import some
from release_gc.run.ledger import Ledger

Look = Callable[[dict[str, "ReleaseId | None"]], Plan]
_SHORTEST_WAIT = 2
_UNSEEN_CONTROLLER = 10  # one that runs outside the cluster gets this long
_LONGEST_PAUSE = 5


def follow(session: Session, ledger: Ledger, items: list[Item], look: Look) -> None:
    settings, by_uid = session.settings, {item.obj.uid: item for item in items}
    left = [item.obj for item in items]
    # What has been terminating for an hour already need not be given the whole timeout again.
    waited = min((session.api.client.now() - obj.deleted if obj.deleted else 0 for obj in left), default=0)
    deadline = time.monotonic() + max(settings.timeout - max(waited, 0), min(_SHORTEST_WAIT, settings.timeout))
    pause = 0.25
    while left:
        seconds = deadline - time.monotonic()
        found = wait_until_gone(session, left, min(seconds, pause) if settings.finalizers else seconds)
        ledger.results.update(dict.fromkeys({obj.uid for obj in left} - {obj.uid for obj in found}, "removed"))
        adopted = {obj.uid for obj in found if not obj.deleted and set(obj.owners) != set(by_uid[obj.uid].obj.owners)}
        ledger.results.update(dict.fromkeys(adopted, "skipped"))
        left = [obj for obj in found if obj.uid not in adopted]
        if not left:
            return
        plan = look({obj.uid: by_uid[obj.uid].release for obj in left})
        overdue = time.monotonic() >= deadline
        if _free(session, plan, left, overdue):
            deadline, pause = time.monotonic() + settings.timeout, 1
        elif overdue:
            _report_stuck(session, ledger, plan, left, by_uid)
            return
        pause = min(pause * 2, _LONGEST_PAUSE)


def _free(session: Session, plan: Plan, left: list[Obj], overdue: bool) -> bool:
    freed = False
    for item in filter(None, (plan.by_uid.get(obj.uid) for obj in left)):
        if not (item.goes and item.stuck and item.stuck.releasable):
            continue
        timeout = session.settings.timeout
        patience = timeout if item.stuck.may_be_finalized else min(timeout, _UNSEEN_CONTROLLER)
        try:
            if (overdue or plan.now - item.obj.deleted >= patience) and _release(session, item, item.stuck.releasable):
                freed = True
        except ApiError as error:
            session.narrator.warn(f"could not remove the finalizer of {item.obj.ref}: {error}")
    return freed


def _release(session: Session, item: Item, finalizers: tuple[str, ...]) -> bool:
    done = remove_finalizers(session.api, item.obj, finalizers)
    if done:
        session.narrator.say(f"Removed finalizer {some(finalizers)} from {item.obj.ref}.")
    return done


def _report_stuck(session: Session, ledger: Ledger, plan: Plan, left: list[Obj], items: dict[str, Item]) -> None:
    uids = {obj.uid for obj in left}
    for obj in left:
        if not obj.deleted and any(owner.uid in uids for owner in obj.owners):
            continue  # it only waits for its owner
        ledger.results[obj.uid] = "stuck"
        ledger.failed[obj.uid] = items[obj.uid].release
        item = plan.by_uid.get(obj.uid)
        why = f"has not gone within {format_span(session.settings.timeout)}; raise --timeout, or run again later"
        if item and item.stuck:
            why = "; ".join([f"stuck: it {item.stuck.detail}", *(hold.detail for hold in item.holds[:1])])
            if item.stuck.way_out and not item.stuck.releasable:
                why += f". To free it: {session.settings.command} {item.stuck.way_out}"
        session.fail(obj.ref, why)
