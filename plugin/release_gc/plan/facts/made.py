"""The objects that some program made, and that neither an owner nor a release answers for."""

from __future__ import annotations

from collections import defaultdict

from release_gc.model import kinds
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.facts.system import is_platforms, is_system
from release_gc.plan.facts.writers import Writer, authors, writer, writer_named
from release_gc.plan.planning import Planning, once_per_pass

LONGEST_SHUTDOWN = 120


@once_per_pass
def by_maker(planning: Planning, namespace: str) -> dict[str, list[Obj]]:
    """By the field manager that wrote first: a program, or a general client library."""
    found = defaultdict(list)
    for obj in planning.view.by_namespace.get(namespace, ()):
        if name := maker_of(planning, obj):
            found[name].append(obj)
    return {name: sorted(objects) for name, objects in sorted(found.items())}


@once_per_pass
def writing_programs(planning: Planning) -> list[str]:
    return sorted(filter(is_program, planning.view.by_manager))


@once_per_pass
def made_by(planning: Planning, manager: str) -> list[Obj]:
    """In any namespace, and with no release's marks."""
    written = planning.view.by_manager[manager].values()
    return sorted(obj for obj in written if not obj.marks and maker_of(planning, obj) == manager)


def maker_of(planning: Planning, obj: Obj) -> str:
    """Empty for any other object. If a person or a deployer wrote as early as the program, it is theirs."""
    if obj.owners or obj.marked_by_helm or HOOK in obj.annotations or not (writers := authors(obj)):
        return ""
    first = [each for each in writers if each.time == writers[0].time]
    if any(writer(each) not in (Writer.PROGRAM, Writer.LIBRARY) for each in first):
        return ""
    if obj.kind in (kinds.NAMESPACE, kinds.CRD, kinds.VOLUME) or is_system(obj) or is_platforms(planning, obj):
        return ""
    return first[0].name


def is_program(name: str) -> bool:
    return writer_named(name) is Writer.PROGRAM
