"""Cuts a manifest's document down to what the rules read."""

from __future__ import annotations

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.fields import Json, mapping, walk
from release_gc.model.objects import HOOK, RESOURCE_POLICY
from release_gc.plan.facts.specs import pod_template
from release_gc.plan.remember.shapes import BY_KIND, INSTANCE, NAME, POD, cut_to
from release_gc.plan.remember.words import Words

# The ends of the lower-cased paths at which a Pod's spec names an object, and the volume that says the same.
_MOUNTS = {
    ("configMap", "name"): (".configmap.name", ".configmapref.name", ".configmapkeyref.name"),
    ("secret", "secretName"): (".secret.name", ".secretname", "secretref.name", ".secretkeyref.name"),
    ("persistentVolumeClaim", "claimName"): (".persistentvolumeclaim.claimname",),
}


def reduced(document: Document, kept: Words) -> Json:
    """`kept` is all that stays of its free text."""
    kind = document.ref.kind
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
    if kept.objects:
        mentions = [{"kind": of.name, "namespace": where, "name": name} for of, where, name in sorted(kept.objects)]
        body["spec"] = {**mapping(body, "spec"), "mentions": mentions}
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


def _volumes(template: Json) -> list[Json]:
    named = [(path, value) for path, value in walk(template.get("spec")) if cut_to(NAME, value)]
    return [
        {source: {key: name}}
        for (source, key), endings in _MOUNTS.items()
        for name in sorted({value for path, value in named if path.endswith(endings)})
    ]
