"""Fetches the lists of metadata that the planner wants."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Forbidden
from release_gc.kube.parallel import each
from release_gc.model.fields import mappings, text
from release_gc.model.kinds import CRD, Kind
from release_gc.model.objects import Obj, Ref
from release_gc.plan.view import Blind, Listing, View

_BROKEN_FOR = 30


class Listings:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._broken: dict[Listing, tuple[float, Blind]] = {}

    def fetch(self, view: View, wanted: Iterable[Listing]) -> None:
        by_kind = defaultdict(list)
        for listing in sorted(wanted):  # the whole cluster sorts before any namespace
            by_kind[listing.kind].append(listing)
        answers = each(lambda listings: list(self._of_one_kind(listings)), by_kind.values())
        view.add(answer for of_one_kind in answers for answer in of_one_kind)

    def _of_one_kind(self, listings: list[Listing]) -> Iterator[tuple[Listing, list[Obj] | Blind]]:
        for listing in listings:
            answer = self._list(listing)
            yield listing, answer
            if not listing.namespace and not isinstance(answer, Blind):
                return

    def _list(self, listing: Listing) -> list[Obj] | Blind:
        kind, namespace = listing
        since, blind = self._broken.get(listing, (0, None))
        if blind and time.monotonic() - since < _BROKEN_FOR:  # or every look would wait for it again
            return blind
        try:
            return self._api.index(kind, namespace)
        except ApiError as error:
            name = self._api.catalog.resources[kind].full_name
            blind = Blind(f"{name} in {namespace}" if namespace else name, str(error), isinstance(error, Forbidden))
        if kind.is_custom and not blind.forbidden:
            if self._turn_to_stored_version(kind):
                return self._list(listing)
            self._broken[listing] = (time.monotonic(), blind)
        return blind

    def _turn_to_stored_version(self, kind: Kind) -> bool:
        """Behind a dead conversion webhook, only the version in which objects are stored can be served."""
        resource = self._api.catalog.resources[kind]
        with suppress(ApiError):
            crd = None if kind in self._api.stored_versions else self._api.read(Ref(CRD, "", resource.full_name))
            for version in mappings(crd, "spec", "versions"):
                if version.get("storage") and text(version, "name") in resource.versions[1:]:
                    self._api.stored_versions[kind] = text(version, "name")
                    return True
        return False
