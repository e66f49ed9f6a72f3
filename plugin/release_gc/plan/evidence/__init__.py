"""The rules that find leftovers. Each is a function from the Planning to Findings, and stands in RULES."""

from __future__ import annotations

from contextlib import suppress

from release_gc.plan.evidence import (
    asked,
    caller,
    claim,
    crds,
    declared,
    empty_role,
    history,
    holder,
    hook,
    labelled,
    lapsed,
    marked,
    namespace,
    noted,
    orphaned,
    owned,
    stray_hook,
    stuck,
    volume,
    written,
)
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind

# The first rule that finds an object gives the reason in the table.
RULES = (
    declared.find,
    hook.find,
    crds.find,
    marked.find,
    noted.find,
    stray_hook.find,
    history.find,
    namespace.find,
    stuck.find,
    owned.find,
    claim.find,
    volume.find,
    holder.find,
    caller.find,
    asked.find,
    written.find,
    labelled.find,
    lapsed.find,
    orphaned.find,
    empty_role.find,
)
# An upgrade removes what Helm drops, and nothing besides.
UPGRADE_RULES = (declared.find_drops, owned.find)


def gather(planning: Planning) -> None:
    """Rules build on each other's findings, so run them until they find nothing new or need more to be read."""
    with planning.seeking_evidence():
        while _one_round(planning) and not planning.view.wants:
            pass


def _one_round(planning: Planning) -> int:
    new = 0
    for rule in UPGRADE_RULES if planning.request.target else RULES:
        with suppress(Blind):  # it finds less, and the partial_view guard holds what the others find
            for finding in rule(planning):
                new += planning.add(finding)
    return new
