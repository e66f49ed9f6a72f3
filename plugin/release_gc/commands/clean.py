"""The main command: find what releases left, or uninstall them, and remove what the user agrees to."""

from __future__ import annotations

from dataclasses import replace

from release_gc.commands.context import Context
from release_gc.commands.origin import record_origin
from release_gc.commands.request import request_from, selection_remarks
from release_gc.execute.removal import Removal
from release_gc.model import hold_rules
from release_gc.model.plan import Plan
from release_gc.plan.guards.selection import settled
from release_gc.plan.request import Request


def clean(context: Context) -> None:
    request = request_from(context)
    if plan := make_and_show(context, request):
        carry_out(context, request, plan)


def make_and_show(context: Context, request: Request) -> Plan | None:
    """The first half, which only reads. None if a name was not found, and so nothing was shown."""
    outcome = context.outcome
    plan = context.surveyor.look(request)
    plan = replace(plan, remarks=(*plan.remarks, *selection_remarks(request, plan, context.surveyor.view)))
    outcome.looked = True
    if plan.not_found and not request.ignore_not_found and request.reviewed is None:
        outcome.failures += plan.not_found
        if not context.settings.best_effort:  # one mistyped name puts the whole command line in doubt
            outcome.plan = Plan(unknown=plan.unknown)
            return None
    outcome.plan = plan
    record_origin(context, request, plan)
    outcome.failures += [problem for _, problem in plan.obstacles]
    context.show_plan(plan, _acts(context, request, plan))
    return plan


def carry_out(context: Context, request: Request, plan: Plan) -> None:
    """The second half: ask, and remove. Under --dry-run and --check it does nothing."""
    if _acts(context, request, plan):
        # Once an object of that very name has gone, a later look would read the name as a pattern.
        request = replace(request, only=settled(request.only, context.surveyor.view))
        Removal(context.run, context.surveyor, context.approval, context.helm, request, plan).carry_out()
    unreported = (item for item in context.outcome.plan.items if context.outcome.results.get(item.obj.uid) != "skipped")
    for item in () if context.settings.only_looks else unreported:
        for hold in [each for each in item.holds if each.rule is hold_rules.PROTECTED][:1]:
            context.run.fail(item.obj.ref, f"its finalizer is not removed: {hold.detail}")


def _acts(context: Context, request: Request, plan: Plan) -> bool:
    blocked = (
        (request.uninstall or plan.obstacles) and context.outcome.all_failures and not context.settings.best_effort
    )
    has_work = bool(plan.removals) or any(release.to_uninstall for release in plan.releases)
    return has_work and not blocked and not context.settings.only_looks
