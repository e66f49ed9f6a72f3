"""The names of a workload's programs, from its spec and from who writes to its Pods."""

from __future__ import annotations

from collections.abc import Sequence

from release_gc.model.fields import Json, text, texts
from release_gc.model.kinds import POD, Kind
from release_gc.model.objects import Obj
from release_gc.plan.facts.programs import containers, is_general_client, is_kubernetes
from release_gc.plan.view import View


def program_names(kind: Kind, body: Json) -> set[str]:
    names = []
    for container in containers(kind, body):
        names.append(text(container, "image").partition("@")[0].rpartition("/")[2].partition(":")[0])
        started = [*texts(container, "command")[:1], *(arg for arg in texts(container, "args")[:1] if arg[:1] == "/")]
        names += [path.rpartition("/")[2] for path in started]
    return set(filter(None, names))


def pod_writers(view: View, pods: Sequence[Obj]) -> set[str]:
    ours = {m.name for pod in pods for m in pod.managers if not is_kubernetes(m) and not is_general_client(m)}
    others = (obj for obj in view.by_uid.values() if obj.kind == POD and obj not in pods) if ours else ()
    return ours - {manager.name for pod in others for manager in pod.managers}
