"""Tells a delete hook that hangs from one that says no."""

from __future__ import annotations

from contextlib import suppress

from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError
from release_gc.model.fields import Json, mappings, number, text
from release_gc.model.kinds import JOB, POD
from release_gc.model.objects import Obj, Ref


class HookWatch:
    """Looks while Helm works: under the hook-failed policy Helm deletes a hook that timed out, and all it told."""

    def __init__(self, api: Api, hooks: list[Ref]) -> None:
        self._api = api
        self._hooks = [ref for ref in hooks if ref.kind in (JOB, POD) and ref.name]
        self._earlier = {obj.uid for obj in map(api.read_metadata, self._hooks) if obj}
        self._has_failed: dict[Ref, bool] = {}  # of those that have not succeeded

    @property
    def running(self) -> list[Ref]:
        return [ref for ref, failed in self._has_failed.items() if not failed]

    @property
    def failed(self) -> list[Ref]:
        """One that is retrying after a failure has said no, too."""
        return [ref for ref, failed in self._has_failed.items() if failed]

    def glance(self) -> None:
        """An error must not end Helm half way."""
        with suppress(ApiError):
            self.look()

    def look(self) -> None:
        for ref in self._hooks:
            body = self._api.read(ref)
            if body is None:
                continue
            obj = Obj.of(ref.kind, body["metadata"])
            if obj.uid in self._earlier:
                continue
            if _states(body) & {"Complete", "Succeeded"}:
                self._has_failed.pop(ref, None)
            elif not self._has_failed.get(ref):
                self._has_failed[ref] = _shows_failure(body) or self._has_a_failing_pod(obj, body)

    def _has_a_failing_pod(self, obj: Obj, body: Json) -> bool:
        """Under restartPolicy OnFailure, the Job's own status counts nothing."""
        if text(body, "spec", "template", "spec", "restartPolicy") != "OnFailure":
            return False
        return any(self._api.read_all(POD, obj.namespace, _shows_failure, f"controller-uid={obj.uid}"))


def _states(body: Json) -> set[str]:
    met = {text(each, "type") for each in mappings(body, "status", "conditions") if each.get("status") == "True"}
    return met | {text(body, "status", "phase")}


def _shows_failure(body: Json) -> bool:
    containers = (*mappings(body, "status", "initContainerStatuses"), *mappings(body, "status", "containerStatuses"))
    exits = (number(each, state, "terminated", "exitCode") for each in containers for state in ("state", "lastState"))
    return bool(number(body, "status", "failed")) or "Failed" in _states(body) or any(exits)
