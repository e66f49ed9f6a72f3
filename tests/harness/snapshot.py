"""What a cluster holds at one moment: every object's metadata, by `Ref`."""

import time
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from tests.harness.api import METADATA_LIST, ApiError, Resource

# These come and go with no one's say.
CHURN = {"Event", "Endpoints", "EndpointSlice", "IPAddress"}


class Ref(NamedTuple):
    resource: Resource
    namespace: str
    name: str

    def __str__(self):
        return "/".join(filter(None, [self.resource.kind, self.namespace, self.name]))

    @property
    def path(self):
        return self.resource.path(self.namespace, self.name)

    def matches(self, pattern, home):
        """`Kind/namespace/name`, or `Kind/name` for what is cluster-scoped or in `home`. Wildcards work."""
        kind, *ns, name = pattern.split("/")
        in_place = fnmatchcase(self.namespace, ns[0]) if ns else self.namespace in ("", home)
        return in_place and fnmatchcase(self.resource.kind, kind) and fnmatchcase(self.name, name)


def list_metadata(api, resource):
    """A resource's objects, less the APIServices that the server keeps for itself."""
    listed = api.request_if_found("GET", resource.path(), accept=METADATA_LIST) or {}
    return {Ref(resource, meta.get("namespace", ""), meta["name"]): meta
            for meta in (item["metadata"] for item in listed.get("items") or [])
            if "kube-aggregator.kubernetes.io/automanaged" not in meta.get("labels", {})}


@lru_cache(maxsize=256)
def _list_since(api, resource, revision):
    return list_metadata(api, resource)


def take(api, skip=CHURN):
    found = {}
    # Any write raises etcd's one revision, so while that stands still, the lists of the last snapshot are true.
    revision = api.request("GET", "/api/v1/namespaces", accept=METADATA_LIST, limit=1)["metadata"]["resourceVersion"]
    for resource in api.discover():
        if resource.kind in skip or resource.kind == "ComponentStatus":
            continue
        try:
            found.update(_list_since(api, resource, revision))
        except ApiError:
            # A test may break a kind of its own on purpose, with a dead conversion webhook or APIService.
            if not resource.group.endswith(".test"):
                raise
    return found


def doomed(snapshot):
    """What Kubernetes is going to remove by itself: all that is terminating, ownerless, or under such an object."""
    going = {ref for ref, meta in snapshot.items() if "deletionTimestamp" in meta}
    while True:
        # An object that is held up by a finalizer keeps its dependents; a namespace does not.
        staying = {meta["uid"] for ref, meta in snapshot.items() if ref not in going or meta.get("finalizers")}
        ending = {ref.name for ref in going if ref.resource.kind == "Namespace"}
        more = {ref for ref, meta in snapshot.items()
                if ref.namespace in ending or (owners(meta) and not owners(meta) & staying)}
        if more <= going:
            return going
        going |= more


def owners(meta):
    return {owner["uid"] for owner in meta.get("ownerReferences", [])}


def settled(api, patience=3):
    """A snapshot that equals the one before it, and in which no dependent waits for the garbage collector."""
    deadline = time.monotonic() + patience
    previous = take(api)
    while True:
        time.sleep(0.1)
        current = take(api)
        uids = {meta["uid"] for meta in current.values()}
        collecting = any(owners(meta) and not owners(meta) & uids and "deletionTimestamp" not in meta
                         for meta in current.values())
        if (current.keys() == previous.keys() and not collecting) or time.monotonic() > deadline:
            return current
        previous = current
