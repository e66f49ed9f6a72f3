"""A release whose leftovers are sought: what it still needs, and what it has let go of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.helm.release import Revision, Role, State
from release_gc.model.kinds import CRD
from release_gc.model.objects import HOOK, Manager, Obj, Ref, ReleaseId
from release_gc.plan.facts.writers import may_embed_helm
from release_gc.plan.lifetime import Lifetime, began
from release_gc.plan.request import Request, Supplied
from release_gc.plan.view import View


class Declaration(NamedTuple):
    ref: Ref
    document: Document
    role: Role
    events: tuple[str, ...]
    revision: int  # 0 for a manifest from --from or --chart
    dropped: float
    origin: str


class ScopedRelease:
    def __init__(self, release_id: ReleaseId, view: View, request: Request) -> None:
        self.id, self._view, self._request = release_id, view, request
        self.stored = view.history.releases.get(release_id)
        lives = self.stored is not None and self.stored.state is not State.UNINSTALLED
        self.to_uninstall = lives and request.uninstall
        self.installed = (lives and not request.uninstall) or request.target is not None
        memory = view.history.memories.get(release_id)
        self.memory = memory if memory and (self.stored is None or memory.is_of(self.stored)) else None
        supplied = request.supplied or Supplied()
        # A chart rendered with other values says nothing of what a stored release has dropped.
        self.supplied = Supplied() if supplied.chart and self.installed else supplied

    @cached_property
    def revisions(self) -> list[Revision]:
        saved = (each for each in self.supplied.revisions if each.release == self.id)
        stored = self.stored.revisions if self.stored else []
        numbers = {revision.number for revision in stored}
        others = {each.number: each for each in (*(self.memory.revisions if self.memory else ()), *saved)}
        return sorted([*stored, *(others[each] for each in others.keys() - numbers)], key=lambda each: each.number)

    @cached_property
    def lifetime(self) -> Lifetime:
        return Lifetime.of(self.stored.revisions if self.stored and not self.memory else self.revisions)

    @cached_property
    def needed(self) -> dict[Ref, Document]:
        """What an installed release still declares."""
        if target := self._request.target:
            return {self._view.place(ref, self.id.namespace): each for ref, each in target.documents.items()}
        current = self.stored.current if self.stored and self.installed else []
        return {self.place(entry.document): entry.document for revision in current for entry in revision.entries}

    @cached_property
    def dropped(self) -> list[Declaration]:
        """Every distinct document of an object that is no longer needed, the newest first."""
        return list(self._declarations())

    @cached_property
    def dropped_by_ref(self) -> dict[Ref, list[Declaration]]:
        by_ref = defaultdict(list)
        for declaration in self.dropped:
            by_ref[declaration.ref].append(declaration)
        return dict(by_ref)

    def dropped_as(self, role: Role) -> Iterator[Declaration]:
        """The newest declaration of each object in that role."""
        for ref, declarations in self.dropped_by_ref.items():
            if ref.name:
                yield from [each for each in declarations if each.role is role][:1]

    @cached_property
    def doomed(self) -> frozenset[Ref]:
        """What Helm deletes in the uninstall or the upgrade."""
        if target := self._request.target:
            return frozenset(self._view.place(ref, self.id.namespace) for ref in target.drops)
        newest = self.stored.newest if self.stored and self._request.uninstall else None
        documents = (entry.document for entry in newest.entries if entry.role is Role.MANIFEST) if newest else ()
        return frozenset(self.place(document) for document in documents if not document.helm_keeps)

    @cached_property
    def namespaces(self) -> set[str]:
        return {self.id.namespace, *(ref.namespace for ref in (*self.needed, *self.dropped_by_ref))} - {""}

    @cached_property
    def _embedders(self) -> set[str]:
        records = (each.record for each in self.revisions if each.record.namespace == self.id.namespace)
        return {manager.name for record in records for manager in record.managers if may_embed_helm(manager)}

    def is_helm_client(self, manager: Manager) -> bool:
        """A program that embeds Helm writes the release's records and its objects under one name."""
        return manager.is_helm or manager.name in self._embedders

    def has_marked(self, obj: Obj) -> bool:
        return obj.marks == self.id and any(each.wrote_marks and self.is_helm_client(each) for each in obj.managers)

    def wrote_hook(self, obj: Obj) -> bool:
        return HOOK in obj.annotations and any(each.wrote_hook and self.is_helm_client(each) for each in obj.managers)

    def remembers_another(self, obj: Obj) -> bool:
        """Only a memory is left, and it knew another object of that name."""
        return self.stored is None and self.memory is not None and self.memory.uids.get(obj.ref, obj.uid) != obj.uid

    def place(self, document: Document) -> Ref:
        return self._view.place(document.ref, self.id.namespace)

    def _declarations(self) -> Iterator[Declaration]:
        dropped, seen = self.lifetime.end, set()
        for revision in reversed(self.revisions):
            origin = f"revision {revision.number}"
            for entry in revision.entries:
                # What was remembered before an uninstall cannot tell that its hooks have run.
                role = Role.HOOK if entry.is_delete_hook and self.stored is None else entry.role
                document = entry.document
                if (document, role) not in seen and (ref := self.place(document)) not in self.needed:
                    yield Declaration(ref, document, role, entry.events, revision.number, dropped, origin)
                seen.add((document, role))
            dropped = began(revision)
        origin = "the chart" if self.supplied.chart else "the --from file"
        for document in self.supplied.documents:
            # A render does not say which CRDs came from crds/.
            roles = [Role.MANIFEST, Role.CRDS] if document.ref.kind == CRD else [Role.MANIFEST]
            for role in [Role.HOOK] if document.is_hook else roles:
                if (ref := self.place(document)) not in self.needed:
                    yield Declaration(ref, document, role, (), 0, self.lifetime.end, origin)
