"""Groups a plan's items under their releases, and sets apart what Helm would delete anyway."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Missing, Plan, ReleaseSummary
from release_gc.model.times import format_span
from release_gc.model.wording import count, plural, printable
from release_gc.report.phrases import stands_out


class Section(NamedTuple):
    heading: str
    namespace: str  # the one that labels may leave out
    items: list[Item]
    missing: list[Missing]
    uninstalls: bool = False


def sections(plan: Plan, namespace: str, show_empty: bool) -> Iterator[Section]:
    """One for each release, and a last one for what is tied to none. Only a healthy release goes unnamed."""
    items: dict[ReleaseId | None, list[Item]] = defaultdict(list)
    missing: dict[ReleaseId, list[Missing]] = defaultdict(list)
    for item in plan.items:
        items[item.release].append(item)
    for each in plan.missing:
        missing[each.release].append(each)
    for release in plan.releases:
        its_items = items.pop(release.id, [])
        if its_items or missing[release.id] or show_empty or not release.revisions:
            heading = _heading(release, plan.now)
            yield Section(heading, release.id.namespace, its_items, missing[release.id], release.to_uninstall)
    if rest := [item for group in items.values() for item in group]:
        yield Section(f"Tied to no release{f' in {namespace}' if namespace else ''}", namespace, rest, [])


def without_helms(plan: Plan, section: Section, width: int) -> tuple[Section, list[str]]:
    """The section less what `helm uninstall` takes by itself, and one line that counts that."""
    going = [item for item in section.items if item.goes] if section.uninstalls else []
    helms = {i.obj.uid: i for i in going if (i.by_helm or plan.root_of(i).by_helm) and not stands_out(i)}
    rest = section._replace(items=[item for item in section.items if item.obj.uid not in helms])
    return rest, ["", _helms_line(list(helms.values()), width)] if helms else []


def _helms_line(items: list[Item], width: int) -> str:
    tally = Counter(item.obj.ref.label().partition("/")[0] for item in items)
    ranked = sorted(tally.items(), key=lambda pair: (-pair[1], pair[0]))
    parts = [printable(f"{amount} {kind if amount == 1 else plural(kind)}") for kind, amount in ranked]
    start = f"Helm deletes {count(len(items), 'object')}"
    for shown in range(len(parts), 0, -1):
        others = sum(amount for _, amount in ranked[shown:])
        line = f"{start}: {', '.join(parts[:shown])}{f' and {others} more' if others else ''}."
        if len(line) <= width:
            return line
    return f"{start}."


def _heading(release: ReleaseSummary, now: float) -> str:
    state = release.status + (f" {format_span(now - release.changed)} ago" if release.changed else "")
    facts = [state, *([count(release.revisions, "revision")] if release.revisions else [])]
    facts += ["to be uninstalled"] if release.to_uninstall else []
    return f"{release.id.name} in {release.id.namespace} ({', '.join(facts)})"
