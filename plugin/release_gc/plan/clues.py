"""The view for those who look for leftovers or explain them. To them, seeing less only means finding less."""

from __future__ import annotations

from release_gc.model.fields import Json
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Ref
from release_gc.plan.view import EVERYWHERE, Blind, View


class Clues:
    """Passes over what could not be read, so an empty answer proves nothing."""

    def __init__(self, view: View) -> None:
        self._view = view

    def objects(self, kind: Kind, namespace: str = EVERYWHERE) -> list[Obj]:
        return self._view.objects(kind, namespace, despite=lambda gap: True)

    def find(self, ref: Ref) -> Obj | None:
        try:
            return self._view.find(ref)
        except Blind:
            return None

    def body(self, obj: Obj) -> Json:
        try:
            return self._view.body(obj)
        except Blind:
            return {}
