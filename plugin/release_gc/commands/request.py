"""The flags as a question to the planner."""

from __future__ import annotations

from release_gc.commands.context import Context
from release_gc.commands.selection import check_kinds, exclusions
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.model.plan import Plan
from release_gc.plan.patterns import Pattern
from release_gc.plan.request import Request, Supplied
from release_gc.plan.view import View
from release_gc.survey.chart import read_chart
from release_gc.survey.supplied import read_supplied


def request_from(context: Context) -> Request:
    settings = context.settings
    ends_history = settings.uninstall and not settings.keep_history
    return Request(
        namespace=context.namespace,
        names=context.names,
        include=(settings.include | {"history"}) if ends_history else settings.include,
        exclude=exclusions(settings, context.console.warn),
        only=tuple(map(Pattern.parse, settings.only)),
        supplied=_supplied(context),
        ignore_not_found=settings.ignore_not_found,
        uninstall=settings.uninstall,
        use_helm=context.helm is not None and not settings.no_helm,
        run_hooks=not settings.no_hooks,
        finalizers=settings.finalizers,
    )


def _supplied(context: Context) -> Supplied | None:
    settings = context.settings
    if settings.chart:
        return read_chart(context.helm, context.api, context.names[0], settings.chart, settings.helm_args)
    return read_supplied(settings.sources, context.names[0]) if settings.sources else None


def selection_remarks(request: Request, plan: Plan, view: View) -> list[str]:
    """What the flags select in vain. A mistyped kind is an error, since --exclude would then spare nothing."""
    check_kinds((*request.exclude, *request.only), view.catalog)
    remarks = [
        f"{flag} {pattern.text} matches no item of the plan"
        for flag, patterns in (("--exclude", request.exclude), ("--only", request.only))
        for pattern in patterns
        if plan.items
        and not pattern.source
        and not any(pattern.fits(item.obj.ref, view.catalog) for item in plan.items)
    ]
    if not request.names and request.namespace and view.has_everywhere(NAMESPACE):
        exists = Ref(NAMESPACE, "", request.namespace) in view.by_ref
        remarks += [] if exists else [f"there is no namespace {request.namespace}"]
    return remarks
