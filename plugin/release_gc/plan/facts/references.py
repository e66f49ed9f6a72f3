"""Which objects an object refers to, and so needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from release_gc.model import kinds
from release_gc.model.fields import Json, content, mapping, mappings, strings_in, text, walk
from release_gc.model.kinds import Kind
from release_gc.model.objects import Ref

# Where a Pod's spec names an object: the end of the lower-cased path, in any container or volume.
_POD_PATHS = {
    kinds.CONFIG_MAP: (".configmap.name", ".configmapref.name", ".configmapkeyref.name"),
    kinds.SECRET: (".secret.name", ".secretname", "secretref.name", ".secretkeyref.name", ".imagepullsecrets.name"),
    kinds.CLAIM: (".persistentvolumeclaim.claimname",),
    kinds.SERVICE_ACCOUNT: (".serviceaccountname", ".serviceaccount"),
    kinds.PRIORITY_CLASS: (".priorityclassname",),
    kinds.RUNTIME_CLASS: (".runtimeclassname",),
    kinds.STORAGE_CLASS: (".storageclassname",),
    kinds.CSI_DRIVER: (".csi.driver",),
}
_PATHS: dict[Kind, dict[Kind, tuple[str, ...]]] = {
    **dict.fromkeys((*kinds.WORKLOADS, kinds.POD_TEMPLATE), _POD_PATHS),
    kinds.STATEFUL_SET: {**_POD_PATHS, kinds.SERVICE: (".spec.servicename",)},
    kinds.INGRESS: {
        kinds.SECRET: (".secretname",),
        kinds.SERVICE: (".service.name",),
        kinds.INGRESS_CLASS: (".ingressclassname",),
    },
    kinds.SERVICE_ACCOUNT: {kinds.SECRET: ("secrets.name",)},
    kinds.CLAIM: {
        kinds.VOLUME: (".volumename",),
        kinds.STORAGE_CLASS: (".storageclassname",),
        kinds.SNAPSHOT: (".datasource.name", ".datasourceref.name"),
    },
    kinds.VOLUME: {kinds.STORAGE_CLASS: (".storageclassname",), kinds.CSI_DRIVER: (".csi.driver",)},
    kinds.ADMISSION_POLICY_BINDING: {kinds.ADMISSION_POLICY: (".policyname",)},
}
_CLUSTER_SCOPED = frozenset(
    (
        *(kinds.PRIORITY_CLASS, kinds.RUNTIME_CLASS, kinds.STORAGE_CLASS, kinds.CSI_DRIVER),
        *(kinds.INGRESS_CLASS, kinds.VOLUME, kinds.ADMISSION_POLICY),
    )
)


def references(ref: Ref, body: Json) -> set[Ref]:
    found = set(_by_path(_PATHS.get(ref.kind, {}), ref.namespace, content(body)))
    found.update((_custom if ref.kind.is_custom else _OTHERS.get(ref.kind, _none))(ref, body))
    return found


def user_kinds(target: Kind) -> list[Kind]:
    """The built-in kinds whose objects can refer to this one."""
    others = {
        kinds.SERVICE: (*kinds.CALLERS, kinds.CRD),
        kinds.SECRET: (kinds.VOLUME,),
        kinds.SERVICE_ACCOUNT: kinds.BINDINGS,
        kinds.ROLE: (kinds.ROLE_BINDING,),
        kinds.CLUSTER_ROLE: kinds.BINDINGS,
    }
    return [*(user for user, targets in _PATHS.items() if target in targets), *others.get(target, ())]


def can_refer(kind: Kind) -> bool:
    return kind.is_custom or kind in _PATHS or kind in _OTHERS


def pod_template(kind: Kind, body: Json) -> Json:
    if kind == kinds.POD:
        return body
    return mapping(body, "spec", *(("jobTemplate", "spec") if kind == kinds.CRON_JOB else ()), "template")


def account_of(ref: Ref, body: Json) -> Ref:
    spec = mapping(pod_template(ref.kind, body), "spec")
    name = text(spec, "serviceAccountName") or text(spec, "serviceAccount") or "default"
    return Ref(kinds.SERVICE_ACCOUNT, ref.namespace, name)


def services_called(kind: Kind, body: Json) -> list[Ref | None]:
    """For each call that a webhook configuration, an APIService or a CRD makes: its Service, or None for a URL."""
    if kind == kinds.API_SERVICE:
        targets = [mapping(body, "spec")]
    elif kind == kinds.CRD:
        targets = [mapping(body, "spec", "conversion", "webhook", "clientConfig")]
    else:
        targets = [mapping(webhook, "clientConfig") for webhook in mappings(body, "webhooks")]
    services = (
        Ref(kinds.SERVICE, text(each, "service", "namespace"), text(each, "service", "name")) for each in targets
    )
    return list(dict.fromkeys(service if service.name else None for service in services))


def role_of(ref: Ref, body: Json) -> Ref:
    kind = Kind(kinds.ROLE.group, text(body, "roleRef", "kind"))
    return Ref(kind, ref.namespace if kind == kinds.ROLE else "", text(body, "roleRef", "name"))


def accounts_bound(ref: Ref, body: Json) -> Iterator[Ref]:
    for subject in mappings(body, "subjects"):
        name = text(subject, "name")
        if text(subject, "kind") == "ServiceAccount":
            yield Ref(kinds.SERVICE_ACCOUNT, text(subject, "namespace") or ref.namespace, name)
        elif name.startswith("system:serviceaccount:") and name.count(":") == 3:
            yield Ref(kinds.SERVICE_ACCOUNT, *name.split(":")[2:])


def _by_path(paths: dict[Kind, tuple[str, ...]], namespace: str, body: Json) -> Iterator[Ref]:
    for path, value in walk(body) if paths else ():
        if isinstance(value, str) and value:
            for kind, endings in paths.items():
                if path.endswith(endings):
                    yield Ref(kind, "" if kind in _CLUSTER_SCOPED else namespace, value)


def _custom(ref: Ref, body: Json) -> Iterator[Ref]:
    """A custom resource may embed a Pod's spec, and may name a Secret in any field."""
    yield from _by_path(_POD_PATHS, ref.namespace, content(body))
    for name in strings_in(content(body)):
        yield Ref(kinds.SECRET, ref.namespace, name.removeprefix(f"{ref.namespace}/"))


def _volume(ref: Ref, body: Json) -> Iterator[Ref]:
    for path, value in walk(content(body)):
        if path.endswith("secretref"):
            yield Ref(kinds.SECRET, text(value, "namespace"), text(value, "name"))


def _binding(ref: Ref, body: Json) -> Iterator[Ref]:
    yield role_of(ref, body)
    yield from accounts_bound(ref, body)


def _caller(ref: Ref, body: Json) -> Iterator[Ref]:
    return filter(None, services_called(ref.kind, body))


def _none(ref: Ref, body: Json) -> Iterator[Ref]:
    return iter(())


_OTHERS: dict[Kind, Callable[[Ref, Json], Iterator[Ref]]] = {
    kinds.VOLUME: _volume,
    **dict.fromkeys(kinds.BINDINGS, _binding),
    **dict.fromkeys((*kinds.CALLERS, kinds.CRD), _caller),
}
