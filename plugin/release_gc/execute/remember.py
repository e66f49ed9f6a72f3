"""Writes memories. Each write holds only for the state that was read, so concurrent runs lose nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from release_gc.execute.run import Run
from release_gc.helm.memory import HOME, as_config_map, place_of
from release_gc.kube.api import FIELD_MANAGER, Api
from release_gc.kube.errors import ApiError, Conflict, NotFound
from release_gc.kube.parallel import each
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import MANAGED_BY, Ref, ReleaseId
from release_gc.model.outcome import Change
from release_gc.plan.remember.planner import Write


def change_of(write: Write) -> Change:
    return Change("remember", place_of(write.memory.id), write.why)


def store(run: Run, writes: Sequence[Write]) -> list[ReleaseId]:
    """Return the releases whose memory someone else wrote first. Those have to be planned again."""

    def attempt(write: Write) -> bool:
        change = change_of(write)
        try:
            _write(run.api, write)
            change.result = "stored"
        except Conflict:
            return False
        except ApiError as error:
            change.result = "failed"
            run.fail(f"release {write.memory.id}", f"it is not remembered: {error}")
        run.outcome.changes.append(change)
        return True

    run.outcome.acted |= bool(writes)
    return [write.memory.id for write, settled in zip(writes, each(attempt, writes)) if not settled]


def _write(api: Api, write: Write) -> None:
    ref, body = place_of(write.memory.id), as_config_map(write.memory)
    if write.replaces:  # with a UID, one that has gone meanwhile is a Conflict too
        body["metadata"].update(uid=write.replaces.uid, resourceVersion=write.replaces.version)
        api.replace(ref, body)
        return
    try:
        api.create(ref, body)
    except NotFound:
        _create_namespace(api)
        api.create(ref, body)


def _create_namespace(api: Api) -> None:
    metadata = {"name": HOME, "labels": {MANAGED_BY: FIELD_MANAGER}}
    with suppress(Conflict):
        api.create(Ref(NAMESPACE, "", HOME), {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
