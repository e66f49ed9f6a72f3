"""Reads what --remember stored. Where it stored nothing, that costs one short list."""

from __future__ import annotations

from collections.abc import Callable

from release_gc.helm.memory import HOME, LABEL, BadMemory, Stored, read_memory, release_at
from release_gc.helm.release import Memory
from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Forbidden, NotFound
from release_gc.kube.parallel import each
from release_gc.model.fields import Json, mapping
from release_gc.model.kinds import CONFIG_MAP
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.view import Blind

_WORTH_A_LIST = 16
Covers = Callable[[ReleaseId], bool]


class Memories:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._decoded: dict[ReleaseId, Stored] = {}  # for as long as the resourceVersion holds

    def read(self, covers: Covers) -> tuple[dict[ReleaseId, Memory], list[Blind]]:
        """The memories of these releases, and what could not be read."""
        try:
            stored = self.stored(covers)
        except ApiError as error:
            return {}, [Blind("what --remember stored", str(error), isinstance(error, Forbidden))]
        bad = ((holder, content) for holder, content in stored.values() if isinstance(content, BadMemory))
        memories = {release: content for release, (_, content) in stored.items() if isinstance(content, Memory)}
        return memories, [Blind(f"the memory {holder.ref}", str(error)) for holder, error in bad]

    def stored(self, covers: Covers) -> dict[ReleaseId, Stored]:
        try:
            holders = self._api.index(CONFIG_MAP, HOME, LABEL)
        except NotFound:  # an API server answers with an empty list, but a gateway before it may not
            holders = []
        wanted = {release: obj for obj in holders if (release := release_at(obj.ref)) and covers(release)}
        stale = {release: obj for release, obj in wanted.items() if not self._is_fresh(release, obj)}
        for release in stale:
            self._decoded.pop(release, None)
        if len(stale) >= max(_WORTH_A_LIST, len(holders) // 4):
            self._api.read_all(CONFIG_MAP, HOME, lambda body: self._decode(body, stale), LABEL)
        else:
            for body in each(self._api.read, [obj.ref for obj in stale.values()]):
                self._decode(body, stale)
        return {release: self._decoded[release] for release in sorted(wanted) if release in self._decoded}

    def _is_fresh(self, release: ReleaseId, holder: Obj) -> bool:
        known = self._decoded.get(release)
        return known is not None and (known.holder.uid, known.holder.version) == (holder.uid, holder.version)

    def _decode(self, body: Json | None, wanted: dict[ReleaseId, Obj]) -> None:
        holder = Obj.of(CONFIG_MAP, mapping(body, "metadata")) if body else None
        if body and holder and (release := release_at(holder.ref)) and release in wanted:
            try:
                self._decoded[release] = Stored(holder, read_memory(holder, body))
            except BadMemory as error:
                self._decoded[release] = Stored(holder, error)
