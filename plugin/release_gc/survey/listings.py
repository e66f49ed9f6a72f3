"""Fetches the lists of metadata that the planner wants, with as few and as small requests as will do."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Forbidden
from release_gc.kube.parallel import each
from release_gc.model.kinds import Kind
from release_gc.model.objects import MANAGED_BY, Obj
from release_gc.plan.view import Blind, Listing, View

# Most kinds have so few objects that one short page answers for every namespace, now and later in the pass.
_FEW = 100
_MOST_NAMESPACES = 8
_BROKEN_FOR = 30


class Listings:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._not_few: set[Kind] = set()
        self._broken: dict[Listing, tuple[float, Blind]] = {}

    def fetch(self, view: View, wanted: Iterable[Listing]) -> None:
        by_kind = defaultdict(list)
        for listing in sorted(wanted):  # the whole cluster sorts before any namespace
            by_kind[listing.kind].append(listing)
        for answers in each(lambda listings: list(self._of_one_kind(view, listings)), by_kind.values()):
            for listing, answer in answers:
                if isinstance(answer, Blind):
                    view.listed[listing] = answer
                else:
                    view.add(listing, answer)

    def _of_one_kind(self, view: View, listings: list[Listing]) -> Iterator[tuple[Listing, list[Obj] | Blind]]:
        whole = Listing(listings[0].kind)
        if len(listings) > _MOST_NAMESPACES and whole not in listings and whole not in view.listed:
            listings = [whole, *listings]
        if whole not in listings and whole not in view.listed and (few := self._if_few(whole.kind)) is not None:
            yield whole, few
            return
        for listing in listings:
            answer = self._list(listing)
            yield listing, answer
            if listing == whole and not isinstance(answer, Blind):
                return

    def _if_few(self, kind: Kind) -> list[Obj] | None:
        try:
            few = None if kind in self._not_few else self._api.index_if_few(kind, _FEW)
        except ApiError:  # the namespace's own list will tell whether that matters
            few = None
        if few is None:
            self._not_few.add(kind)
        return few

    def _list(self, listing: Listing) -> list[Obj] | Blind:
        kind, namespace, only_marked = listing
        since, blind = self._broken.get(listing, (0, None))
        if blind and time.monotonic() - since < _BROKEN_FOR:  # or every look would wait for it again
            return blind
        try:
            return self._api.index(kind, namespace, f"{MANAGED_BY}=Helm" if only_marked else "")
        except ApiError as error:
            name = self._api.catalog.resources[kind].full_name
            blind = Blind(f"{name} in {namespace}" if namespace else name, str(error), isinstance(error, Forbidden))
        if kind.is_custom and not blind.forbidden:
            self._broken[listing] = (time.monotonic(), blind)
        return blind
