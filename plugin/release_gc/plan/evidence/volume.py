"""A volume that was provisioned for one of the release's claims, and was retained when that claim went."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.fields import Json, mapping, text
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.claims import ordinal_of
from release_gc.plan.facts.profile import workloads_of
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning, once_per_pass

_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_HANDLES = ("volumeHandle", "volumeID", "pdName", "diskURI", "volumePath", "path")

VOLUME = Rule("volume", from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in (each for each in planning.releases.values() if each.dropped):
        released = [pair for namespace in sorted(release.namespaces) for pair in _released(planning).get(namespace, ())]
        workloads = workloads_of(planning, release) if released else []
        for volume, claim in released:
            sets = (each for each in workloads if each.ref.namespace == claim.namespace)
            is_stamped = any(ordinal_of(claim.name, each.ref, each.body) is not None for each in sets)
            if claim not in release.needed and (claim in release.dropped_by_ref or is_stamped):
                detail = f"released by {claim}; the disk behind it stays: {_handle(planning.clues.body(volume))}"
                yield Finding(volume, release, VOLUME, detail, dropped=release.lifetime.end)


@once_per_pass
def _released(planning: Planning) -> dict[str, list[tuple[Obj, Ref]]]:
    """By the namespace of its claim. Under any policy but Retain, its provisioner is still to delete the disk."""
    found = defaultdict(list)
    for volume in sorted(each for each in planning.clues.objects(kinds.VOLUME) if _PROVISIONED_BY in each.annotations):
        body = planning.clues.body(volume)
        if (
            text(body, "status", "phase") == "Released"
            and text(body, "spec", "persistentVolumeReclaimPolicy") == "Retain"
        ):
            claim = Ref(
                kinds.CLAIM, text(body, "spec", "claimRef", "namespace"), text(body, "spec", "claimRef", "name")
            )
            found[claim.namespace].append((volume, claim))
    return found


def _handle(body: Json) -> str:
    handles = (text(source, key) for key in _HANDLES for source in mapping(body, "spec").values())
    return next(filter(None, handles), "see its spec in the backup")
