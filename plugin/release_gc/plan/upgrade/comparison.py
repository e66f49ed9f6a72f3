"""The release as it is, beside the target."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from release_gc.helm.manifests import Document
from release_gc.helm.release import Revision, Role
from release_gc.model import kinds
from release_gc.model.note import Note
from release_gc.model.objects import Obj, Ref
from release_gc.model.plan import Problem
from release_gc.plan.request import Request
from release_gc.plan.upgrade import marks
from release_gc.plan.upgrade.steps import Intent, base_of
from release_gc.plan.view import Blind, View

CONTAINERS = (*kinds.STORED_DATA, kinds.CRD, kinds.NAMESPACE)


class Comparison:
    def __init__(self, view: View, request: Request, intent: Intent) -> None:
        self.view, self.request, self.intent = view, request, intent
        self.release = request.names[0]
        self.stored = view.history.releases.get(self.release)
        self.base = base_of(self.stored)
        self.declared = self._manifest([self.base] if self.base else [])
        self.target = {self.place(document): document for document in intent.documents}
        self.obstacles: list[Problem] = []
        for namespace in {self.release.namespace, *(ref.namespace for ref in (*self.declared, *self.target))} - {""}:
            view.want_all_kinds(namespace)

    def place(self, document: Document) -> Ref:
        return self.view.place(document.ref, self.release.namespace)

    def refuse(self, ref: Ref, why: str) -> None:
        self.obstacles.append(Problem(str(ref), why))

    def live(self, ref: Ref) -> Obj | None:
        """Helm will write to it or delete it, so what cannot be read stops the upgrade."""
        try:
            return self.view.probe(ref) if self.view.gap(ref.kind, ref.namespace) else self.view.find(ref)
        except Blind as blind:
            self.refuse(ref, f"it cannot be read ({blind.why}); once that is mended, run the upgrade again")
            return None

    def descendants(self, owner: Obj) -> Iterator[Obj]:
        seen, pending = {owner.uid}, [owner]
        while pending:
            for obj in self.view.dependents.get(pending.pop().uid, ()):
                if obj.uid not in seen:
                    seen.add(obj.uid)
                    pending.append(obj)
                    yield obj

    @cached_property
    def existing(self) -> dict[str, tuple[Obj, Document]]:
        """What the target declares and the cluster has already, by UID."""
        found = ((self.live(ref), document) for ref, document in self.target.items())
        return {obj.uid: (obj, document) for obj, document in found if obj}

    @cached_property
    def dropped(self) -> list[Obj]:
        """What Helm will drop, and what a run that was broken off had yet to remove."""
        by_helm = filter(None, (self.live(ref) for ref in self.declared if ref not in self.target))
        found = {obj.uid: obj for obj in (*by_helm, *filter(self._was_to_go, self.marked))}
        return sorted(obj for uid, obj in found.items() if uid not in self.existing)

    @cached_property
    def marked(self) -> list[Obj]:
        """What an earlier upgrade of this release has left its marks on."""
        return sorted(obj for obj in self.view.by_uid.values() if _bears_marks(obj) and self._is_ours(obj))

    @cached_property
    def ever_declared(self) -> dict[Ref, Document]:
        return self._manifest(self.stored.revisions if self.stored else [])

    def _manifest(self, revisions: Iterable[Revision]) -> dict[Ref, Document]:
        documents = (entry.document for each in revisions for entry in each.entries if entry.role is Role.MANIFEST)
        return {self.place(document): document for document in documents if document.ref.name}

    def _is_ours(self, obj: Obj) -> bool:
        note = Note.on(obj)
        holder = obj.marks or (note.release if note else None)
        return holder == self.release if holder else obj.ref in self.ever_declared

    def _was_to_go(self, obj: Obj) -> bool:
        """A controller may copy its resource's annotations, and data is never deleted on the word of a mark."""
        if marks.HANDOVER_FINALIZER in obj.finalizers:
            return True
        is_helms = obj.marked_by_helm or obj.ref in self.ever_declared
        spared = is_helms and obj.annotations.get(marks.TEMPORARY_KEEP) == marks.TO_GO
        return obj.kind not in CONTAINERS and (spared or (_is_orphaned(obj) and not obj.owners))


def _bears_marks(obj: Obj) -> bool:
    annotated = marks.TEMPORARY_KEEP in obj.annotations or marks.MADE_ROOM in obj.annotations
    return annotated or marks.HANDOVER_FINALIZER in obj.finalizers or _is_orphaned(obj)


def _is_orphaned(obj: Obj) -> bool:
    note = Note.on(obj)
    return note is not None and note.detail == marks.ORPHANED
