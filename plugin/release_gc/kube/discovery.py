"""Reads which kinds the server has: in two requests where it offers aggregated discovery."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import quote

from release_gc.kube.client import BRIEF, JSON, Client
from release_gc.kube.errors import ApiError
from release_gc.kube.parallel import each
from release_gc.model.catalog import Catalog, Resource
from release_gc.model.fields import Json, mappings, text, texts
from release_gc.model.kinds import Kind

_AGGREGATED = ",".join(
    [*(f"{JSON};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")), JSON]
)
# A group, a version, and its resources, or None where it did not answer.
_Served = tuple[str, str, "list[Resource] | None"]


def discover(client: Client) -> Catalog:
    resources: dict[Kind, Resource] = {}
    silent: dict[str, str] = {}
    for answer in each(lambda root: client.request("GET", root, accept=_AGGREGATED), ("/api", "/apis")):
        for group, version, served in _versions(client, answer):
            if served is None:
                silent[group] = f"its APIService {version}.{group} does not answer"
            for resource in served or ():
                first = resources.get(resource.kind)
                if first is None or resource.removable > first.removable:  # a Kind may have a create-only twin
                    resources[resource.kind] = resource
                elif first.plural == resource.plural:
                    resources[resource.kind] = replace(first, versions=(*first.versions, version))
    return Catalog(resources, silent)


def _versions(client: Client, answer: Json) -> list[_Served]:
    kind = text(answer, "kind")
    if kind == "APIGroupDiscoveryList":
        groups = mappings(answer, "items")
        return [
            _aggregated(text(group, "metadata", "name"), v) for group in groups for v in mappings(group, "versions")
        ]
    if kind == "APIVersions":
        return [_separate(client, "", "v1")]
    if kind == "APIGroupList":
        groups = mappings(answer, "groups")
        pairs = [(text(group, "name"), text(v, "version")) for group in groups for v in mappings(group, "versions")]
        return each(lambda pair: _separate(client, *pair), pairs)
    raise ApiError(f"{client.connection.server} does not answer as a Kubernetes API server")


def _aggregated(group: str, entry: Json) -> _Served:
    version = text(entry, "version")
    if text(entry, "freshness") == "Stale":
        return group, version, None
    resources = [
        _resource(Kind(group, kind), version, text(each, "resource"), text(each, "scope") == "Namespaced", each)
        for each in mappings(entry, "resources")
        if (kind := text(each, "responseKind", "kind"))
    ]
    return group, version, resources


def _separate(client: Client, group: str, version: str) -> _Served:
    path = f"/apis/{quote(group, safe='')}/{quote(version, safe='')}" if group else "/api/v1"
    try:
        answer = client.request("GET", path, patience=BRIEF)
    except ApiError:
        return group, version, None
    resources = [
        _resource(Kind(group, text(each, "kind")), version, text(each, "name"), bool(each.get("namespaced")), each)
        for each in mappings(answer, "resources")
        if "/" not in text(each, "name")
    ]
    return group, version, resources


def _resource(kind: Kind, version: str, plural: str, namespaced: bool, entry: Json) -> Resource:
    removable = {"list", "delete"} <= set(texts(entry, "verbs"))
    return Resource(kind, (version,), plural, namespaced, tuple(texts(entry, "shortNames")), removable)
