"""Which words of a release's free text may be stored.

That text may hold passwords, so a word is kept only where the cluster shows it anyway: as the name of a live object,
or of a field manager.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.system import is_bookkeeping, is_system
from release_gc.plan.facts.users import references_of, refers_to
from release_gc.plan.remember.words import Words, entry_points, words_in
from release_gc.plan.view import View


class Names:
    """Those of a cluster's objects and field managers."""

    def __init__(self, live: Collection[Obj]) -> None:
        self.objects: dict[str, list[Obj]] = defaultdict(list)
        for obj in live:
            # No rule takes Kubernetes' own objects, and "admin" is often a password too.
            if obj.kind == kinds.NAMESPACE or not (is_system(obj) or is_bookkeeping(obj)):
                self.objects[obj.name].append(obj)
        managers = {manager.name for obj in live for manager in obj.managers}
        self.managers = {_letters(name.removesuffix("-leader-election")) for name in managers}


class PublicWords:
    """Only objects that a rule could tie to the release count, so that others' coming changes no memory."""

    def __init__(self, view: View, names: Names, home: str, documents: Sequence[Document], earlier: Words) -> None:
        """A word of `earlier` stays, though the object that bore it may be away just now."""
        self._view, self._live, self._home = view, names.objects, home
        self._declared = {view.place(each.ref, home) for each in documents}
        self._words = {each: words_in(each) for each in documents}
        said = Words.joined(self._words.values())
        self._namespaces = {"", home, *(ref.namespace for ref in self._declared), *said.names}
        programs = (name for name in said.programs if _letters(name) in names.managers)
        live = Words(frozenset(filter(self._bearers, said.names)), frozenset(programs))
        self._public = Words.joined([live, earlier, *map(entry_points, documents)])

    def of(self, document: Document) -> Words:
        words, public = self._words[document], self._public
        return Words(words.names & public.names, words.programs & public.programs, self._referred_to(document))

    def objects_named(self, words: Iterable[str]) -> list[Obj]:
        """Those that the release does not declare."""
        found = (obj for word in words for obj in self._bearers(word))
        return [obj for obj in found if obj.ref not in self._declared and obj.kind != kinds.NAMESPACE]

    def _bearers(self, word: str) -> list[Obj]:
        namespace, _, name = word.rpartition("/")
        named = (obj for obj in self._live.get(name, ()) if namespace in ("", obj.namespace))
        near = (obj for obj in named if obj.namespace in self._namespaces or obj.kind == kinds.LEASE)
        return [obj for obj in near if obj.ref not in self._declared or obj.kind == kinds.SECRET]

    def _referred_to(self, document: Document) -> frozenset[Ref]:
        """What a custom resource may have asked for, and the Secrets that a workload's data may need."""
        ref = self._view.place(document.ref, self._home)
        if not (ref.kind.is_custom or ref.kind in kinds.WORKLOADS):
            return frozenset()
        found = defaultdict(list)
        for reference in references_of(self._view, ref, document.body):
            found[reference.name].append(reference)
        live = (Ref(Kind("", obj.kind.name), *obj.ref[1:]) for name in found for obj in self._bearers(name))
        beside = (each for each in (*live, *self._public.objects) if each.namespace == (ref.namespace or self._home))
        wanted = (each for each in beside if ref.kind.is_custom or each.kind == kinds.SECRET)
        return frozenset(each for each in wanted if refers_to(found.get(each.name, ()), each))


def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
