"""--plan: the saved question is asked again, and only what both answers remove goes."""

from __future__ import annotations

from dataclasses import replace

from release_gc.commands.clean import carry_out, make_and_show
from release_gc.commands.context import Context
from release_gc.commands.request import request_from
from release_gc.helm.files import name_of
from release_gc.model.errors import Refusal, UsageError
from release_gc.model.plan import Plan, Problem
from release_gc.model.saved_plan import Cluster, SavedPlan
from release_gc.model.settings import Settings
from release_gc.plan.left_out import left_out
from release_gc.plan.patterns import Pattern
from release_gc.report.plan_file import FLAGS, read_plan
from release_gc.report.reporter import Reporter


def reviewed(context: Context) -> None:
    saved = read_plan(context.settings.plan)
    settings = as_saved(context.settings, saved.origin.settings)
    context = replace(context, settings=settings, reporter=Reporter(settings, context.console, context.outcome))
    check_cluster(saved, context.cluster)
    request = request_from(context)
    request = replace(
        request, reviewed=frozenset(saved.removals), exclude=_untyped(request.exclude), only=_untyped(request.only)
    )
    if plan := make_and_show(context, request):
        check_installations(saved, plan)
        carry_out(context, request, plan)
        outcome, surveyor = context.outcome, context.surveyor
        stays = surveyor.answer(request, lambda view, _: left_out(view, saved.removals, outcome), surveyor.view)
        told = {problem.what for problem in outcome.all_failures}
        outcome.failures += [problem for problem in stays if problem.what not in told]


def as_saved(typed: Settings, saved: Settings) -> Settings:
    """Evidence comes only from the command line: a file that anyone can write names no file, chart or argument."""
    if (bool(typed.sources), bool(typed.chart)) != (bool(saved.sources), bool(saved.chart)):
        used = f"--chart {saved.chart}" if saved.chart else " ".join(f"--from {path}" for path in saved.sources)
        advice = f"with {used}; give that again beside --plan" if used else "without --from or --chart; leave it out"
        raise UsageError(f"the plan in {name_of(typed.plan)} was made {advice}")
    fields = {"namespace", "all_namespaces", "names", *FLAGS.values()} - {"sources", "chart"}
    return replace(typed, **{field: getattr(saved, field) for field in fields})


def check_cluster(saved: SavedPlan, here: Cluster) -> None:
    there = saved.origin.cluster
    if not there.is_same_as(here):
        which = "an earlier cluster at this address" if there.server == here.server else there.server
        raise Refusal(f"the plan is for another cluster ({which}), and this is {here.server}; nothing was changed")


def check_installations(saved: SavedPlan, plan: Plan) -> None:
    """A later revision may bring other delete hooks, which nobody has reviewed."""
    for release in plan.releases:
        if release.to_uninstall and release.newest_record not in saved.origin.uninstalls:
            why = "it was installed or upgraded after the plan was saved; nothing was changed, so save a new plan"
            raise Refusal(str(Problem(f"release {release.id}", why)))


def _untyped(patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
    """Their kinds may have gone since, with this very plan."""
    return tuple(replace(pattern, source="in the saved plan") for pattern in patterns)
