"""--exclude, --only and a saved plan, and what this run has already failed to remove."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from release_gc.model import hold_rules
from release_gc.model.objects import Obj, Ref
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.patterns import Pattern, digits_of
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.view import View


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    request, obj = planning.request, candidate.obj
    for reason in _exclusions(planning, obj) if request.exclude else ():
        yield Hold(hold_rules.EXCLUDED, reason)
    if request.only and obj.uid not in _chosen(planning):
        yield Hold(hold_rules.ONLY, "--only does not name it")
    if request.reviewed is not None and obj.uid not in request.reviewed:
        yield Hold(hold_rules.UNREVIEWED, "the saved plan does not list it for removal")
    if obj.uid in request.failed:
        yield Hold(hold_rules.FAILED, "its removal did not finish")


def settled(patterns: tuple[Pattern, ...], view: View) -> tuple[Pattern, ...]:
    """For --only, where the wider reading of a name would remove more."""
    return tuple(pattern.settled(view.by_ref, view.catalog) for pattern in patterns)


def _exclusions(planning: Planning, obj: Obj) -> list[str]:
    view = planning.view
    refs = view.refs_of(obj)
    if fitting := [pattern for ref in refs for pattern in _fitting(planning, ref)]:
        return [_spelled(pattern) for pattern in fitting]
    idle = _matching_no_leftover(planning)
    return [
        f"{_spelled(pattern)} matches nothing, and may be a slip for it"
        for pattern in (*idle.get(digits_of(obj.name), ()), *idle.get(None, ()))
        if any(pattern.nearly_fits(ref, view.catalog) for ref in refs)
        and pattern not in _used_in(planning, obj.namespace)
    ]


def _spelled(pattern: Pattern) -> str:
    return f"--exclude {pattern.text}" + (f" ({pattern.source})" if pattern.source else "")


def _fitting(planning: Planning, ref: Ref) -> list[Pattern]:
    by_name = _by_name(planning)
    near = (*by_name.get(ref.name, ()), *by_name.get(None, ()))
    return [pattern for pattern in near if pattern.fits(ref, planning.view.catalog)]


@once_per_pass
def _by_name(planning: Planning) -> dict[str | None, list[Pattern]]:
    return _index(planning.request.exclude, str)


@once_per_pass
def _matching_no_leftover(planning: Planning) -> dict[str | None, list[Pattern]]:
    used = _used(planning, [candidate.obj for candidate in planning.candidates.values()])
    return _index((pattern for pattern in planning.request.exclude if pattern not in used), digits_of)


@once_per_pass
def _used_in(planning: Planning, namespace: str) -> set[Pattern]:
    """An exclusion that matches a neighbour is no slip. A namesake elsewhere is no such excuse."""
    return _used(planning, planning.view.by_namespace.get(namespace, []))


def _index(patterns: Iterable[Pattern], key: Callable[[str], str]) -> dict[str | None, list[Pattern]]:
    """A file of accepted leftovers may be long. Those with wildcards stand under None."""
    index: dict[str | None, list[Pattern]] = defaultdict(list)
    for pattern in patterns:
        index[key(pattern.name) if pattern.is_exact else None].append(pattern)
    return index


def _used(planning: Planning, objects: list[Obj]) -> set[Pattern]:
    return {pattern for obj in objects for ref in planning.view.refs_of(obj) for pattern in _fitting(planning, ref)}


@once_per_pass
def _chosen(planning: Planning) -> set[str]:
    """Choosing an object chooses what it owns, which cannot stay without it."""
    view = planning.view
    only = settled(planning.request.only, view)
    pending = [
        uid
        for uid, candidate in planning.candidates.items()
        if any(pattern.fits(ref, view.catalog) for ref in view.refs_of(candidate.obj) for pattern in only)
    ]
    chosen = set(pending)
    while pending:
        owned = {obj.uid for obj in view.dependents.get(pending.pop(), ()) if obj.uid in planning.candidates} - chosen
        chosen |= owned
        pending += owned
    return chosen
