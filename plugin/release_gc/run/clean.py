"""The main job: plan, show, and hand what the user agrees to over to the collector."""

from __future__ import annotations

from dataclasses import replace

from release_gc.model.errors import UsageError
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.model.plan import Plan
from release_gc.plan.patterns import Pattern
from release_gc.plan.request import Request
from release_gc.plan.view import View
from release_gc.run.collector import Collector
from release_gc.run.job import Job
from release_gc.survey.supplied import read_supplied


def clean(job: Job) -> None:
    session, settings = job.session, job.session.settings
    request = _request(job)
    plan = job.surveyor.look(request)
    _check_patterns(request, job.surveyor.view)
    plan = replace(plan, remarks=(*plan.remarks, *_remarks(job, request, plan)))
    session.outcome.looked = True
    if plan.not_found and not settings.ignore_not_found:
        session.outcome.failures += plan.not_found
        if not settings.best_effort:  # one mistyped name puts the whole command line in doubt
            session.outcome.plan = Plan(unknown=plan.unknown)
            return
    session.outcome.plan = plan
    session.outcome.failures += [problem for _, problem in plan.obstacles]
    blocked = settings.uninstall and session.outcome.all_failures and not settings.best_effort
    has_work = bool(plan.removals) or any(release.to_uninstall for release in plan.releases)
    acts = has_work and not blocked and not settings.only_looks
    job.reporter.show_plan(plan, job.namespace, will_ask=acts and job.consent.will_ask)
    if acts:
        Collector(job, request).collect(plan)
    if not settings.only_looks:
        for item in session.outcome.plan.items:
            for hold in [each for each in item.holds if each.rule.name == "protected"][:1]:
                session.fail(item.obj.ref, f"its finalizer is not removed: {hold.detail}")


def _request(job: Job) -> Request:
    settings = job.session.settings
    ends_history = settings.uninstall and not settings.keep_history
    return Request(
        namespace=job.namespace,
        names=job.names,
        include=(settings.include | {"history"}) if ends_history else settings.include,
        exclude=tuple(map(Pattern.parse, settings.exclude)),
        only=tuple(map(Pattern.parse, settings.only)),
        supplied=read_supplied(settings.sources, job.names[0]) if settings.sources else None,
        uninstall=settings.uninstall,
        use_helm=job.session.helm is not None and not settings.no_helm,
        run_hooks=not settings.no_hooks,
        finalizers=settings.finalizers,
    )


def _check_patterns(request: Request, view: View) -> None:
    """A mistyped kind in --exclude would spare nothing."""
    for pattern in (*request.exclude, *request.only):
        if not any(map(pattern.fits_kind, view.catalog.resources.values())):
            raise UsageError(f'the cluster has no kind "{pattern.kind}" (in {pattern.text}); see kubectl api-resources')


def _remarks(job: Job, request: Request, plan: Plan) -> list[str]:
    view = job.surveyor.view
    remarks = [
        f"{flag} {pattern.text} matches nothing in the plan"
        for flag, patterns in (("--exclude", request.exclude), ("--only", request.only))
        for pattern in patterns
        if plan.items and not any(pattern.fits(item.obj.ref, view.catalog) for item in plan.items)
    ]
    if not request.names and request.namespace and view.has_everywhere(NAMESPACE):
        exists = Ref(NAMESPACE, "", request.namespace) in view.by_ref
        remarks += [] if exists else [f"there is no namespace {request.namespace}"]
    return remarks
