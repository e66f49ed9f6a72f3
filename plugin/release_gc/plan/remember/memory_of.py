"""One release's memory: what its records and its live objects say now, added to what was stored before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from release_gc.helm.manifests import Document
from release_gc.helm.memory import BadMemory, as_config_map
from release_gc.helm.release import Memory, Revision
from release_gc.model import kinds
from release_gc.model.objects import Ref
from release_gc.plan.remember.family import Family
from release_gc.plan.remember.merge import compacted, kept_in, merged
from release_gc.plan.remember.public import PublicWords
from release_gc.plan.remember.reduce import Words, entry_points, reduced, words_in, words_kept
from release_gc.plan.view import View

_SHORT_LIVED = (kinds.POD, kinds.JOB)


def memory_of(
    view: View, public: PublicWords, chain: Sequence[Revision], family: Family, earlier: Memory, is_installed: bool
) -> Memory:
    """`earlier` is of this same installation, and may be empty."""
    made = family.made
    declared = list(dict.fromkeys(entry.document for revision in chain for entry in revision.entries))
    refs = {view.place(each.ref, earlier.id.namespace) for each in declared}
    namespaces = {earlier.id.namespace, *(ref.namespace for ref in (*refs, *(each.ref for each in made)))}
    live = public.among(Words.joined(map(words_in, (*declared, *made))), namespaces, refs)
    # A word stays once it was public, though the object that bore it may be away just now.
    known = Words.joined([live, *map(entry_points, (*declared, *made)), *map(words_kept, documents_of(earlier))])
    revisions = compacted(merged(earlier.revisions, chain, cache(lambda document: reduced(document, known))))
    lasting = [each for each in earlier.made if each.ref.kind not in _SHORT_LIVED or not is_installed]
    by_ref = {each.ref: each for each in (*lasting, *(Document(reduced(each, known)) for each in made))}
    memory = replace(
        earlier,
        revisions=revisions,
        made=tuple(by_ref[ref] for ref in sorted(by_ref)),
        programs=tuple(sorted({*earlier.programs, *family.programs})),
        uids={**earlier.uids, **family.uids},
    )
    return _with_own_uids(view, memory)


def within_limits(view: View, memory: Memory, stored_from: int) -> Memory:
    """If it has outgrown its object, forget what pruned revisions had and the cluster has lost, oldest first."""
    pruned = sum(each.number < stored_from for each in memory.revisions)
    for share in (0, 0.5, 1):
        smaller = _without_the_gone(view, memory, int(share * pruned)) if share else memory
        try:
            as_config_map(smaller)
        except BadMemory:
            if share == 1:
                raise
        else:
            break
    return smaller


def documents_of(memory: Memory) -> Iterator[Document]:
    yield from (entry.document for revision in memory.revisions for entry in revision.entries)
    yield from memory.made


def _without_the_gone(view: View, memory: Memory, revisions: int) -> Memory:
    def may_exist(document: Document) -> bool:
        ref = view.place(document.ref, memory.id.namespace)
        has_claims = ref.kind == kinds.STATEFUL_SET
        return has_claims or ref in view.by_ref or view.gap(ref.kind, ref.namespace) is not None

    parts = [
        (revision, [kept for kept in kept_in(revision) if index >= revisions or may_exist(Document(kept[0]))])
        for index, revision in enumerate(memory.revisions)
    ]
    return _with_own_uids(view, replace(memory, revisions=compacted(parts)))


def _with_own_uids(view: View, memory: Memory) -> Memory:
    refs: set[Ref] = {view.place(each.ref, memory.id.namespace) for each in documents_of(memory)}
    return replace(memory, uids={ref: uid for ref, uid in memory.uids.items() if ref in refs})
