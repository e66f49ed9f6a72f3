"""Reads finalizers' names."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from release_gc.model.catalog import Catalog
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj


def is_kubernetes_own(finalizer: str) -> bool:
    domain = "." + finalizer.partition("/")[0]
    return finalizer in ("orphan", "foregroundDeletion", "kubernetes") or domain.endswith((".kubernetes.io", ".k8s.io"))


def matching_finalizers(obj: Obj, patterns: Sequence[str]) -> tuple[str, ...]:
    """A wildcard never matches Kubernetes' own."""
    return tuple(
        name
        for name in obj.finalizers
        if name in patterns or (not is_kubernetes_own(name) and any(fnmatchcase(name, each) for each in patterns))
    )


def api_groups_of(catalog: Catalog, finalizer: str) -> set[str]:
    """The custom API groups that share the finalizer's domain, as its parent, its child or itself."""
    domain = "." + finalizer.partition("/")[0]
    groups = {kind.group for kind in catalog.resources} | catalog.silent.keys()
    custom = (group for group in groups if Kind(group, "").is_custom)
    return {group for group in custom if domain.endswith(f".{group}") or f".{group}".endswith(domain)}
