"""The rules that find leftovers. Each is a function from the Planning to Findings, and stands in RULES."""

from __future__ import annotations

from release_gc.plan.evidence import (
    caller,
    claim,
    crds,
    declared,
    history,
    holder,
    hook,
    marked,
    namespace,
    noted,
    owned,
    stuck,
    undeclared_hook,
    written,
)
from release_gc.plan.planning import Planning

# The first rule that finds an object gives the reason in the table.
RULES = (
    declared.find,
    hook.find,
    crds.find,
    marked.find,
    noted.find,
    undeclared_hook.find,
    history.find,
    namespace.find,
    stuck.find,
    owned.find,
    claim.find,
    holder.find,
    caller.find,
    written.find,
)


def gather(planning: Planning) -> None:
    """Rules build on each other's findings, so run them until they find nothing new or need more to be read."""
    while sum(planning.add(finding) for rule in RULES for finding in rule(planning)) and not planning.view.wants:
        pass
