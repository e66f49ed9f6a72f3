"""The names that a document mentions in free text: in arguments, variables, annotations or a custom resource."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text, texts
from release_gc.model.kinds import Kind
from release_gc.model.objects import Ref
from release_gc.plan.facts.programs import program_names
from release_gc.plan.facts.specs import containers
from release_gc.plan.remember.shapes import NAME

_WORD = re.compile(r"[A-Za-z0-9][\w.-]*")
_QUALIFIED = re.compile(r"(?<![\w./-])[\w.-]+/[\w.-]+(?![\w./-])")


class Words(NamedTuple):
    """Those that a document has, or those of them that may be kept."""

    names: frozenset[str] = frozenset()  # NAME, or NAMESPACE/NAME
    programs: frozenset[str] = frozenset()
    objects: frozenset[Ref] = frozenset()  # that it refers to. Their kinds have no group, as in a reference

    @staticmethod
    def joined(many: Iterable[Words]) -> Words:
        return Words(*(frozenset().union(*sets) for sets in zip(*many)))


def words_in(document: Document) -> Words:
    kind = document.ref.kind
    if kind in kinds.ROLES:
        rules = mappings(document.body, "rules")
        return Words(frozenset(name for rule in rules for name in texts(rule, "resourceNames")))
    values = [value for each in _containers(document) for value in _free_text(each)]
    names = (word for value in values for pattern in (_WORD, _QUALIFIED) for word in pattern.findall(value))
    return Words(frozenset(names), frozenset(program_names(kind, document.body) if kind in kinds.WORKLOADS else ()))


def words_kept(document: Document) -> Words:
    """Of a document that is reduced already."""
    found, mentions = _containers(document), mappings(document.body, "spec", "mentions")
    return Words(
        frozenset(word for each in found for word in texts(each, "args")),
        frozenset(text(each, "image") for each in found),
        frozenset(Ref(Kind("", text(each, "kind")), text(each, "namespace"), text(each, "name")) for each in mentions),
    )


def entry_points(document: Document) -> Words:
    """An image and the first word of a command are no argument, so they may always be kept."""
    bare = [
        {"image": text(each, "image"), "command": [path for path in texts(each, "command")[:1] if NAME.fullmatch(path)]}
        for each in _containers(document)
    ]
    return Words(programs=frozenset(program_names(kinds.POD, {"spec": {"containers": bare}})))


def _containers(document: Document) -> list[Json]:
    return containers(document.ref.kind, document.body) if document.ref.kind in kinds.WORKLOADS else []


def _free_text(container: Json) -> Iterator[str]:
    yield from texts(container, "command")
    yield from texts(container, "args")
    yield from (text(variable, "value") for variable in mappings(container, "env"))
