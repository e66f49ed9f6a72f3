"""Which objects of a backup a restore is about."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.catalog import Catalog
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mappings, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import Ref
from release_gc.model.wording import some
from release_gc.plan.patterns import Pattern, exact_pattern


def first_copies(objects: list[Json]) -> dict[Ref, Json]:
    """A later copy is what a controller made again while the run went on."""
    found: dict[Ref, Json] = {}
    for body in objects:
        found.setdefault(Document(body).ref, body)
    return found


def choose(saved: dict[Ref, Json], only: Sequence[Pattern], catalog: Catalog) -> set[Ref]:
    """Those that --only names, what they own, and the namespaces and CRDs that these need."""
    if not only:
        return set(saved)
    chosen = {ref for pattern in only for ref in _matches(saved, pattern.settled(saved, catalog), catalog)}
    while True:
        uids = {text(saved[ref], "metadata", "uid") for ref in chosen} - {""}
        owned = {ref for ref, body in saved.items() if ref not in chosen and _owners(body) & uids}
        if not owned:
            break
        chosen |= owned
    namespaces, needed = {Ref(kinds.NAMESPACE, "", ref.namespace) for ref in chosen}, {ref.kind for ref in chosen}
    return chosen | {ref for ref, body in saved.items() if ref in namespaces or _defined_by(ref, body) in needed}


def _matches(saved: dict[Ref, Json], pattern: Pattern, catalog: Catalog) -> list[Ref]:
    if found := [ref for ref in saved if pattern.fits(ref, catalog)]:
        return found
    names = get_close_matches(pattern.name, {ref.name for ref in saved})
    near = [exact_pattern(ref, catalog) for name in names for ref in saved if ref.name == name]
    hint = f"the nearest are {some(near)}" if near else "without --only, --dry-run lists its objects"
    raise Refusal(f"--only {pattern.text} matches nothing in the backup; {hint}; nothing was changed")


def _owners(body: Json) -> set[str]:
    return {text(owner, "uid") for owner in mappings(body, "metadata", "ownerReferences")}


def _defined_by(ref: Ref, body: Json) -> Kind | None:
    return Kind(text(body, "spec", "group"), text(body, "spec", "names", "kind")) if ref.kind == kinds.CRD else None
