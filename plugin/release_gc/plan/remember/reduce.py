"""Cuts a manifest's document down to what the rules read.

Arguments, variables and a custom resource's fields may hold passwords. So a word from one of them is kept only where
it is public already: as the name of a live object, or of a field manager.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.fields import Json, content, mapping, mappings, strings_in, text, texts, walk
from release_gc.model.objects import HOOK, RESOURCE_POLICY
from release_gc.plan.facts.programs import program_names
from release_gc.plan.facts.specs import containers, pod_template
from release_gc.plan.remember.shapes import BY_KIND, INSTANCE, NAME, POD, cut_to

_WORD = re.compile(r"[A-Za-z0-9][\w.-]*")
_QUALIFIED = re.compile(r"(?<![\w./-])[\w.-]+/[\w.-]+(?![\w./-])")
# The ends of the lower-cased paths at which a Pod's spec names an object, and the volume that says the same.
_MOUNTS = {
    ("configMap", "name"): (".configmap.name", ".configmapref.name", ".configmapkeyref.name"),
    ("secret", "secretName"): (".secret.name", ".secretname", "secretref.name", ".secretkeyref.name"),
    ("persistentVolumeClaim", "claimName"): (".persistentvolumeclaim.claimname",),
}


class Words(NamedTuple):
    """Those that stand in a document's free text, or those of them that may be kept."""

    names: frozenset[str] = frozenset()  # NAME, or NAMESPACE/NAME
    programs: frozenset[str] = frozenset()

    @staticmethod
    def joined(many: Iterable[Words]) -> Words:
        return Words(*(frozenset().union(*sets) for sets in zip(*many)))


def words_in(document: Document) -> Words:
    kind = document.ref.kind
    if kind in kinds.WORKLOADS:
        values = [value for each in containers(kind, document.body) for value in _free_text(each)]
        names = (word for value in values for pattern in (_WORD, _QUALIFIED) for word in pattern.findall(value))
        return Words(frozenset(names), frozenset(program_names(kind, document.body)))
    return Words(frozenset(strings_in(content(document.body)))) if kind.is_custom else Words()


def words_kept(document: Document) -> Words:
    """Of a document that is reduced already."""
    found = containers(document.ref.kind, document.body)
    names = [*texts(document.body, "spec", "mentions"), *(word for each in found for word in texts(each, "args"))]
    return Words(frozenset(names), frozenset(text(each, "image") for each in found))


def reduced(document: Document, public: Words) -> Json:
    kind, found = document.ref.kind, words_in(document)
    kept = Words(found.names & public.names, found.programs & public.programs)
    body: Json = {"apiVersion": document.api_version, "kind": kind.name, "metadata": _metadata(document)}
    if kind in BY_KIND:
        body.update(cut_to(BY_KIND[kind], document.body) or {})
    if kind == kinds.POD:
        pod = _pod(document, kept)
        body.update(spec=pod["spec"], metadata={**body["metadata"], **mapping(pod, "metadata")})
    elif kind == kinds.CRON_JOB:
        body["spec"] = {"jobTemplate": {"spec": {"template": _pod(document, kept)}}}
    elif kind in kinds.WORKLOADS:
        body["spec"] = {**mapping(body, "spec"), "template": _pod(document, kept)}
    elif kept.names:
        body["spec"] = {"mentions": sorted(kept.names)}
    return body


def _metadata(document: Document) -> Json:
    flags = ((HOOK, "true", document.is_hook), (RESOURCE_POLICY, "keep", document.is_kept))
    fields = {
        "name": document.ref.name,
        "generateName": document.name_prefix,
        "namespace": document.ref.namespace,
        "annotations": {key: value for key, value, applies in flags if applies},
        **(cut_to(INSTANCE, document.body.get("metadata")) or {} if document.ref.kind in kinds.WORKLOADS else {}),
    }
    return {key: value for key, value in fields.items() if value}


def _pod(document: Document, kept: Words) -> Json:
    """Each program is a container of its own, with its name for an image."""
    template = pod_template(document.ref.kind, document.body)
    pod: Json = cut_to(POD, template) or {}
    programs = sorted(filter(NAME.fullmatch, kept.programs))
    mentions = [{"args": sorted(kept.names)}] if kept.names else []
    more = {"containers": [*({"image": name} for name in programs), *mentions], "volumes": _volumes(template)}
    return {**pod, "spec": {**mapping(pod, "spec"), **{key: value for key, value in more.items() if value}}}


def entry_points(document: Document) -> Words:
    """An image and the first word of a command are no argument, so they may always be kept."""
    bare = [
        {"image": text(each, "image"), "command": [path for path in texts(each, "command")[:1] if NAME.fullmatch(path)]}
        for each in (containers(document.ref.kind, document.body) if document.ref.kind in kinds.WORKLOADS else ())
    ]
    return Words(programs=frozenset(program_names(kinds.POD, {"spec": {"containers": bare}})))


def _volumes(template: Json) -> list[Json]:
    named = [(path, value) for path, value in walk(template.get("spec")) if cut_to(NAME, value)]
    return [
        {source: {key: name}}
        for (source, key), endings in _MOUNTS.items()
        for name in sorted({value for path, value in named if path.endswith(endings)})
    ]


def _free_text(container: Json) -> Iterator[str]:
    yield from texts(container, "command")
    yield from texts(container, "args")
    yield from (text(variable, "value") for variable in mappings(container, "env"))
