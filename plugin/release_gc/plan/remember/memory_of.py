"""One release's memory: what its records and its live objects say now, added to what was stored before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from release_gc.helm.manifests import Document
from release_gc.helm.memory import BadMemory, as_config_map
from release_gc.helm.release import Memory, Revision
from release_gc.model import kinds
from release_gc.plan.remember.family import Family
from release_gc.plan.remember.merge import compacted, kept_in, merged
from release_gc.plan.remember.public import Names, PublicWords
from release_gc.plan.remember.reduce import reduced
from release_gc.plan.remember.words import Words, words_in, words_kept
from release_gc.plan.view import View

_SHORT_LIVED = (kinds.POD, kinds.JOB)


def memory_of(
    view: View, names: Names, chain: Sequence[Revision], family: Family, earlier: Memory, is_installed: bool
) -> Memory:
    """`earlier` is of this same installation, and may be empty."""
    declared = dict.fromkeys(entry.document for revision in chain for entry in revision.entries)
    known = Words.joined(map(words_kept, _documents_of(earlier)))
    public = PublicWords(view, names, earlier.id.namespace, [*declared, *family.made], known)
    reduce = cache(lambda document: reduced(document, public.of(document)))
    lasting = [each for each in earlier.made if each.ref.kind not in _SHORT_LIVED or not is_installed]
    by_ref = {each.ref: each for each in (*lasting, *(Document(reduce(each)) for each in family.made))}
    memory = replace(
        earlier,
        revisions=compacted(merged(earlier.revisions, chain, reduce)),
        made=tuple(by_ref[ref] for ref in sorted(by_ref)),
        programs=tuple(sorted({*earlier.programs, *family.programs})),
    )
    named = {obj.ref: obj.uid for obj in public.objects_named(_names_in(memory))}
    seen = {**named, **family.uids}
    # What is made after the release has ended must not take the place of what it had.
    uids = {**earlier.uids, **seen} if is_installed else {**seen, **earlier.uids}
    return _with_own_uids(view, replace(memory, uids=uids))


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


def _documents_of(memory: Memory) -> Iterator[Document]:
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


def _names_in(memory: Memory) -> set[str]:
    documents = list(_documents_of(memory))
    referred_to = Words.joined(map(words_kept, documents)).objects
    return {*Words.joined(map(words_in, documents)).names, *(ref.name for ref in referred_to)}


def _with_own_uids(view: View, memory: Memory) -> Memory:
    refs, names = {view.place(each.ref, memory.id.namespace) for each in _documents_of(memory)}, _names_in(memory)
    uids = {ref: uid for ref, uid in memory.uids.items() if ref in refs or ref.name in names or ref.kind == kinds.CLAIM}
    return replace(memory, uids=uids)
