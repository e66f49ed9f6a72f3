"""Objects that belong to Kubernetes, or to the platform."""

from __future__ import annotations

from release_gc.model import kinds
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.writers import Writer, is_kubernetes, writer
from release_gc.plan.planning import Planning, once_per_pass

_TOKEN_OF = "kubernetes.io/service-account.name"
_ROOT_CA = "kube-root-ca.crt"
_IN_EVERY_NAMESPACE = ((kinds.SERVICE_ACCOUNT, "default"), (kinds.CONFIG_MAP, _ROOT_CA))
_SYSTEM_LABELS = ("kube-aggregator.kubernetes.io/automanaged", "kubernetes.io/bootstrapping")
_FEWEST_NAMESPACES = 3


def is_system_namespace(name: str) -> bool:
    return name == "default" or name.startswith("kube-")


def is_system(obj: Obj) -> bool:
    if obj.kind == kinds.NAMESPACE:
        return is_system_namespace(obj.name)
    labelled = any(label in obj.labels for label in _SYSTEM_LABELS)
    return labelled or obj.kind == kinds.NODE or (obj.kind, obj.name) in _IN_EVERY_NAMESPACE


def is_bookkeeping(obj: Obj) -> bool:
    """Kubernetes derives it from another object, and removes it with that one."""
    return (obj.kind in kinds.DERIVED or _TOKEN_OF in obj.annotations) and all(map(is_kubernetes, obj.managers))


def is_bare_role(obj: Obj) -> bool:
    """Kubernetes may make an aggregated ClusterRole again right after its deletion, with nothing on it."""
    is_bare = obj.kind == kinds.CLUSTER_ROLE and not obj.labels and not obj.annotations and not obj.owners
    return is_bare and all(map(is_kubernetes, obj.managers))


def is_platforms(planning: Planning, obj: Obj) -> bool:
    """No person or deployer wrote it, and every namespace has one; or it belongs to such an object."""
    if not obj.namespace or obj.kind in (*kinds.WORKLOADS, *kinds.STORED_DATA):
        return False
    by_someone = any(writer(each) in (Writer.PERSON, Writer.DEPLOYER) for each in obj.managers)
    return not by_someone and any(_is_everywhere(planning, each.kind, each.name) for each in planning.lineage(obj))


def is_stamped(planning: Planning, obj: Obj) -> bool:
    """Kubernetes' own controllers made it, under whatever name they also publish the root CA."""
    root_ca = planning.view.by_ref.get(Ref(kinds.CONFIG_MAP, obj.namespace, _ROOT_CA))
    names = {each.name for each in root_ca.managers if writer(each) is Writer.PROGRAM} if root_ca else ()
    specs = [each for each in obj.managers if each.holds_spec]
    others = [each for each in specs if each.name not in names and writer(each) is not Writer.KUBERNETES]
    return len(others) < len(specs) and not any(each.is_helm or each.time <= obj.created for each in others)


@once_per_pass
def _is_everywhere(planning: Planning, kind: Kind, name: str) -> bool:
    def has_it(namespace: str) -> bool:
        return Ref(kind, namespace, name) in planning.view.by_ref

    namespaces = _namespaces(planning)
    everywhere = all(has_it(each) or each.startswith("kube-") for each in namespaces)
    return everywhere and sum(map(has_it, namespaces)) >= _FEWEST_NAMESPACES


@once_per_pass
def _namespaces(planning: Planning) -> list[str]:
    return [
        obj.name for obj in planning.view.by_namespace.get("", ()) if obj.kind == kinds.NAMESPACE and not obj.deleted
    ]
