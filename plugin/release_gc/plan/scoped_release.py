"""A release whose leftovers are sought: what it still needs, and what it has let go of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.helm.release import Release, Revision, Role, State
from release_gc.model.catalog import Catalog
from release_gc.model.objects import Ref, ReleaseId
from release_gc.plan.lifetime import Lifetime, began
from release_gc.plan.request import Supplied


class Declaration(NamedTuple):
    ref: Ref
    document: Document
    role: Role
    events: tuple[str, ...]
    revision: int  # 0 for a manifest from --from
    dropped: float

    @property
    def origin(self) -> str:
        return f"revision {self.revision}" if self.revision else "the --from file"


class ScopedRelease:
    def __init__(
        self, release_id: ReleaseId, release: Release | None, catalog: Catalog, supplied: Supplied, uninstall: bool
    ) -> None:
        self.id, self.stored = release_id, release
        self._catalog, self._supplied, self._uninstall = catalog, supplied, uninstall
        lives = release is not None and release.state is not State.UNINSTALLED
        self.to_uninstall = lives and uninstall
        self.installed = lives and not uninstall

    @cached_property
    def revisions(self) -> list[Revision]:
        stored = self.stored.revisions if self.stored else []
        numbers = {revision.number for revision in stored}
        saved = [each for each in self._supplied.revisions if each.release == self.id and each.number not in numbers]
        return sorted([*stored, *saved], key=lambda each: each.number)

    @cached_property
    def lifetime(self) -> Lifetime:
        return Lifetime.of(self.stored.revisions if self.stored else self.revisions)

    @property
    def has_whole_history(self) -> bool:
        return self.stored is not None and self.stored.revisions[0].number == 1

    @cached_property
    def needed(self) -> dict[Ref, Document]:
        """What an installed release still declares."""
        current = self.stored.current if self.stored and self.installed else []
        return {self.place(entry.document): entry.document for revision in current for entry in revision.entries}

    @cached_property
    def dropped(self) -> list[Declaration]:
        """Every distinct document of an object that is no longer needed, the newest first."""
        found: dict[tuple[Document, Role], Declaration] = {}
        for declaration in self._declarations():
            found.setdefault((declaration.document, declaration.role), declaration)
        return list(found.values())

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
        """What `helm uninstall` deletes."""
        newest = self.stored.newest if self.stored and self._uninstall else None
        documents = (entry.document for entry in newest.entries if entry.role is Role.MANIFEST) if newest else ()
        return frozenset(self.place(document) for document in documents if not document.helm_keeps)

    @cached_property
    def namespaces(self) -> set[str]:
        return {self.id.namespace, *(ref.namespace for ref in (*self.needed, *self.dropped_by_ref))} - {""}

    def place(self, document: Document) -> Ref:
        return self._catalog.place(document.ref, self.id.namespace)

    def _declarations(self) -> Iterator[Declaration]:
        dropped = self.lifetime.end
        for revision in reversed(self.revisions):
            for document, role, events in revision.entries:
                if (ref := self.place(document)) not in self.needed:
                    yield Declaration(ref, document, role, events, revision.number, dropped)
            dropped = began(revision)
        for document in self._supplied.documents:
            if (ref := self.place(document)) not in self.needed:
                role = Role.HOOK if document.is_hook else Role.MANIFEST
                yield Declaration(ref, document, role, (), 0, self.lifetime.end)
