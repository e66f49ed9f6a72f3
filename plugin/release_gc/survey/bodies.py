"""Fetches whole objects: by one list where many of a kind are wanted, and never twice in the same version."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Forbidden
from release_gc.kube.parallel import each
from release_gc.model.fields import Json, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj
from release_gc.plan.clues import Clues
from release_gc.plan.view import Blind, View

_WORTH_A_LIST = 4
_WORTHWHILE_SHARE = 0.1


class _Batch(NamedTuple):
    objects: list[Obj]
    listed_in: str | None = None  # a namespace, or empty for all; None to get the one object


class Bodies:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[str, Json] = {}

    def fetch(self, view: View, objects: Iterable[Obj]) -> dict[str, Json | Blind]:
        """By UID. An object that has gone since it was listed has an empty body."""
        found: dict[str, Json | Blind] = {}
        by_kind = defaultdict(list)
        for obj in objects:
            if obj.uid in self._known and text(self._known[obj.uid], "metadata", "resourceVersion") == obj.version:
                found[obj.uid] = self._known[obj.uid]
            else:
                by_kind[obj.kind].append(obj)
        for answers in each(self._read, [batch for pair in by_kind.items() for batch in _batches(view, *pair)]):
            found.update(answers)
            self._known.update((uid, body) for uid, body in answers.items() if not isinstance(body, Blind))
        return found

    def _read(self, batch: _Batch) -> dict[str, Json | Blind]:
        first = batch.objects[0]
        uids = {(obj.namespace, obj.name): obj.uid for obj in batch.objects}
        found: dict[str, Json | Blind] = {uid: {} for uid in uids.values()}

        def keep(body: Json) -> None:
            if uid := uids.get((text(body, "metadata", "namespace"), text(body, "metadata", "name"))):
                found[uid] = body

        try:
            if batch.listed_in is None:
                keep(self._api.read(first.ref) or {})
            else:
                self._api.read_all(first.kind, batch.listed_in, keep)
        except ApiError as error:
            what = str(first.ref) if len(uids) == 1 else f"{first.kind.name} objects"
            return dict.fromkeys(uids.values(), Blind(what, str(error), isinstance(error, Forbidden)))
        return found


def _batches(view: View, kind: Kind, objects: list[Obj]) -> Iterator[_Batch]:
    def worth_a_list(wanted: list[Obj], namespace: str) -> bool:
        return len(wanted) >= max(_WORTH_A_LIST, _WORTHWHILE_SHARE * len(Clues(view).objects(kind, namespace)))

    by_namespace = defaultdict(list)
    for obj in objects:
        by_namespace[obj.namespace].append(obj)
    if len(by_namespace) > 2 and view.has_everywhere(kind) and worth_a_list(objects, ""):
        yield _Batch(objects, "")
        return
    for namespace, wanted in by_namespace.items():
        yield from [_Batch(wanted, namespace)] if worth_a_list(wanted, namespace) else (_Batch([obj]) for obj in wanted)
