"""--why: whose one object is. It only reads."""

from __future__ import annotations

import shlex
from dataclasses import replace

from release_gc.commands.context import Context
from release_gc.commands.request import request_from
from release_gc.commands.selection import check_kinds
from release_gc.model.explanation import Explanation
from release_gc.model.plan import Item, Plan
from release_gc.plan.patterns import Pattern
from release_gc.plan.planner import make_plan
from release_gc.plan.request import Request
from release_gc.plan.why.explain import explain
from release_gc.plan.why.locate import locate
from release_gc.plan.why.next_run import arguments, runs_to_try
from release_gc.report.phrases import next_step


def why(context: Context) -> None:
    surveyor, outcome, pattern = context.surveyor, context.outcome, Pattern.parse(context.settings.why)
    request = request_from(context)
    if not request.names and pattern.namespace != "*":
        request = replace(request, namespace=pattern.namespace)
    view = surveyor.begin(request)
    check_kinds((pattern, *request.exclude), view.catalog)
    obj = surveyor.answer(request, lambda view, _: locate(view, pattern, context.namespace), view)
    if not request.names and not view.history.gaps:  # a release in any namespace may have left it
        request = replace(request, namespace="")
    plan = surveyor.look(request)
    answer = surveyor.answer(request, lambda view, _: explain(view, request, obj, plan), surveyor.view)
    command, advice = _to_remove(context, request, plan, answer.item) if answer.item else _to_go_on(context, answer)
    outcome.explanation, outcome.looked = replace(answer, command=command, advice=advice), True
    releases = tuple(each for each in plan.releases if each.id == answer.release)
    # Another tenant's damaged record is no failure of this question, but the answer may lack something by it.
    outcome.plan = Plan(releases, (answer.item,) if answer.item else (), unknown=(*plan.unknown, *plan.failures))
    outcome.failures += () if request.ignore_not_found else plan.not_found
    context.reporter.show_explanation(outcome.explanation)


def _to_remove(context: Context, request: Request, plan: Plan, item: Item) -> tuple[str, str]:
    settings, surveyor = context.settings, context.surveyor
    if item.stuck and item.stuck.way_out:
        return f"{settings.command} {item.stuck.way_out}", "to free it"
    for run in runs_to_try(surveyor.view, request, plan, item):
        removals = surveyor.answer(run, make_plan, surveyor.view).removals
        if any(each.obj.uid == item.obj.uid for each in removals):
            given = {"--exclude": settings.exclude, "--exclude-from": settings.exclude_from, "--from": settings.sources}
            words = [*arguments(run), *(word for flag in given for value in given[flag] for word in (flag, value))]
            others = f" and {len(removals) - 1} more" if len(removals) > 1 else ""
            data = ", which loses data" if any(each.loses_data for each in removals) else ""
            chart = ", with the same --chart" if settings.chart else ""  # its arguments may be secret
            return f"{settings.command} {shlex.join(words)}", f"to remove it{others}{data}{chart}"
    return "", next_step(item)


def _to_go_on(context: Context, answer: Explanation) -> tuple[str, str]:
    if answer.release and answer.status not in ("uninstalled", "no history", "unreadable"):
        words = [answer.release.name, "-n", answer.release.namespace, "--uninstall", "--dry-run"]
        return f"{context.settings.command} {shlex.join(words)}", "to see what would go with its release"
    more = "" if answer.objections else "; if a departed release made it, ask again with NAME and --chart or --from"
    return "", f"release-gc will not remove it{more}"
