"""Joins the revisions that Helm stores now with those that it has pruned, keeping each document once."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from release_gc.helm.manifests import Document
from release_gc.helm.memory import Kept, with_documents
from release_gc.helm.release import Revision
from release_gc.model.fields import Json

Part = tuple[Revision, list[Kept]]


def merged(earlier: Sequence[Revision], stored: Sequence[Revision], reduce: Callable[[Document], Json]) -> list[Part]:
    """Oldest first. A number that Helm used again, after its record was deleted, keeps the documents of both."""
    parts = {each.number: (each, kept_in(each, reduce)) for each in stored}
    for revision in earlier:
        documents = kept_in(revision)
        if revision.number not in parts:
            parts[revision.number] = (replace(revision, status="superseded"), documents)
        else:
            now = parts[revision.number][1]
            declared = {_name(body) for body, _, _ in now}
            now += [each for each in documents if _name(each[0]) not in declared]
    return [parts[number] for number in sorted(parts)]


def kept_in(revision: Revision, reduce: Callable[[Document], Json] = lambda document: document.body) -> list[Kept]:
    return [(reduce(document), role, events) for document, role, events in revision.entries]


def compacted(parts: Sequence[Part]) -> tuple[Revision, ...]:
    """A document stays with the last revision that had it. The next one stays too: it says when that was dropped."""
    seen: set[str] = set()
    own = [list(_unseen(documents, seen)) for _, documents in reversed(parts)][::-1]
    return tuple(
        with_documents(revision, own[index])
        for index, (revision, _) in enumerate(parts)
        if index in (0, len(parts) - 1) or own[index] or own[index - 1]
    )


def _unseen(documents: Iterable[Kept], seen: set[str]) -> Iterable[Kept]:
    for body, role, events in documents:
        if (key := json.dumps([body, role.value, events], sort_keys=True)) not in seen:
            seen.add(key)
            yield body, role, events


def _name(body: Json) -> object:
    document = Document(body)
    return document.ref, document.name_prefix
