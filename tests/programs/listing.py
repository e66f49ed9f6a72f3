"""The whole cluster, object by object, read with no help from the tool or the programs."""

from contextlib import suppress

import yaml

from tests.harness import snapshot
from tests.harness.releases import history
from tests.harness.waiting import until

MEMORY = "release-gc"
FURNISHINGS = ["ServiceAccount/*/default", "ConfigMap/*/kube-root-ca.crt"]


def take(scene):
    return snapshot.take(scene.api, skip={"Event"})


def select(scene, refs, patterns):
    return {ref for ref in refs if any(ref.matches(pattern, scene.ns) for pattern in patterns)}


def with_bystanders(scene, before, bystanders):
    """The listing `before`, the planted objects, and the revision that Kubernetes gives each planted workload."""
    uids = {item["metadata"]["uid"] for item in bystanders}
    revisions = sum(item["kind"] in ("Deployment", "StatefulSet") for item in bystanders)

    def planted():
        found = {ref: meta for ref, meta in take(scene).items() if uids & {meta["uid"], *snapshot.owners(meta)}}
        return len(found) == len(bystanders) + revisions and found

    return {**before, **until(planted, "the bystanders")}


def assert_back_to(scene, expected):
    """Every object is there with its UID, and no other. Only the empty namespace of --remember may be new."""
    def difference():
        now = take(scene)
        lost = {ref for ref, meta in expected.items()
                if now.get(ref, {}).get("uid") != meta["uid"] or "deletionTimestamp" in now[ref]}
        assert not lost, f"wrongly removed: {names(lost)}"
        empty_memory = [f"Namespace/{MEMORY}", *(pattern.replace("*", MEMORY) for pattern in FURNISHINGS)]
        extra = now.keys() - expected.keys() - select(scene, now, empty_memory)
        return extra, extra & (snapshot.doomed(now) | bookkeeping(scene, now))

    with suppress(TimeoutError):
        until(lambda: not difference()[1], "the cascades", seconds=20)
    left, _ = difference()
    assert not left, f"left behind: {names(left)}"


def bookkeeping(scene, objects):
    """What Kubernetes keeps beside a Service."""
    endpoints = {ref for ref, meta in objects.items() if "endpoints.kubernetes.io/managed-by" in meta.get("labels", {})}
    return endpoints | select(scene, objects, ["EndpointSlice/*/*", "IPAddress/*"])


def leftovers(scene, expected):
    """What is there beyond `expected`, less the records of the release and Kubernetes' own bookkeeping."""
    now = take(scene)
    aside = select(scene, now, [history("*", "*"), f"Namespace/{MEMORY}", f"*/{MEMORY}/*", *FURNISHINGS])
    return {ref: now[ref] for ref in now.keys() - expected.keys() - aside - bookkeeping(scene, now)}


def beyond_helm(scene, objects, releases):
    """Those of `objects` that are in no release's manifest, and have no owner to go with."""
    declared = {(item["kind"], item["metadata"]["name"]) for ns, name in releases
                for item in yaml.safe_load_all(scene.helm("get", "manifest", name, "-n", ns).stdout) if item}
    declared |= {("Endpoints", name) for kind, name in declared if kind == "Service"}  # Kubernetes removes these
    return {ref: meta for ref, meta in objects.items()
            if (ref.resource.kind, ref.name) not in declared and not snapshot.owners(meta)}


def names(refs):
    return ", ".join(sorted(map(str, refs)))
