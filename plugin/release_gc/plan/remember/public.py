"""Which words of a release's free text the cluster shows anyway, as the name of an object or of its writer."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from release_gc.model import kinds
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.system import is_bookkeeping, is_system
from release_gc.plan.remember.reduce import Words


class PublicWords:
    def __init__(self, live: Iterable[Obj]) -> None:
        self._by_name: dict[str, list[Obj]] = defaultdict(list)
        managers: set[str] = set()
        for obj in live:
            managers.update(manager.name for manager in obj.managers)
            # No rule takes Kubernetes' own objects, and "admin" is often a password too.
            if obj.kind == kinds.NAMESPACE or not (is_system(obj) or is_bookkeeping(obj)):
                self._by_name[obj.name].append(obj)
        self._managers = {_letters(name.removesuffix("-leader-election")) for name in managers}

    def among(self, words: Words, namespaces: Collection[str], declared: Collection[Ref]) -> Words:
        """Only objects that a rule could tie to the release count, so that others' coming changes no memory."""

        def is_within_reach(obj: Obj) -> bool:
            near = obj.namespace in namespaces or obj.namespace in words.names or not obj.namespace
            return (near or obj.kind == kinds.LEASE) and (obj.ref not in declared or obj.kind == kinds.SECRET)

        def names_an_object(word: str) -> bool:
            namespace, slash, name = word.rpartition("/")
            named = self._by_name.get(name, ())
            return any(namespace and obj.namespace == namespace if slash else is_within_reach(obj) for obj in named)

        programs = (name for name in words.programs if _letters(name) in self._managers)
        return Words(frozenset(filter(names_an_object, words.names)), frozenset(programs))


def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
