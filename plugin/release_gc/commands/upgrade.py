"""--upgrade: a Helm upgrade in which objects change hands, and what it drops passes the guards."""

from __future__ import annotations

import shlex
from functools import partial

from release_gc.commands.context import Context
from release_gc.commands.request import request_from, selection_remarks
from release_gc.execute.approval import data_warning
from release_gc.execute.upgrade.companions import Companions, read_companions
from release_gc.execute.upgrade.helm_call import HelmCall
from release_gc.execute.upgrade.upgrade import Upgrade
from release_gc.execute.upgrade.witness import killed_revision, mark_failed
from release_gc.helm.arguments import Arguments
from release_gc.helm.release import Release, Revision, State
from release_gc.model.errors import Refusal
from release_gc.plan.request import Request
from release_gc.plan.upgrade.changes import changes_of
from release_gc.plan.upgrade.planner import plan_upgrade
from release_gc.plan.upgrade.steps import UpgradePlan
from release_gc.survey.target import read_intent


def upgrade(context: Context) -> None:
    settings, outcome, surveyor, helm = context.settings, context.outcome, context.surveyor, context.helm
    if helm is None:
        raise Refusal("--upgrade needs the helm program; put it on PATH, or name it in HELM_BIN")
    request, arguments = request_from(context), Arguments(settings.upgrade, settings.helm_args)
    release = request.names[0]
    companions = Companions(context.run, release, read_companions(settings.apply))

    stored = _upgradable(context, request)
    intent = read_intent(context.api, helm, arguments, release, stored, companions.documents)
    planner = partial(plan_upgrade, intent)
    shown = surveyor.answer(request, planner, surveyor.view)

    outcome.plan, outcome.looked = shown.plan, True
    outcome.changes = [*changes_of(shown, arguments.shown_chart), *companions.plan()]
    outcome.failures += [problem for _, problem in shown.plan.obstacles]
    acts = not settings.dry_run and not outcome.all_failures
    context.reporter.show_changes(f"{release.name} in {release.namespace}", will_ask=acts and context.consent.will_ask)
    for remark in (*shown.plan.remarks, *selection_remarks(request, shown.plan, surveyor.view)):
        context.console.warn(remark)
    if not acts:
        return

    context.approval.ask(shown.plan.removals, f"{data_warning(shown.plan.removals)}Go ahead?")
    fresh = _unchanged(context, shown, surveyor.answer(request, planner))
    while context.approval.ask_about_news(fresh.plan):
        fresh = _unchanged(context, shown, surveyor.answer(request, planner))
    context.approval.save([*fresh.spared, *fresh.taken])
    outcome.plan, outcome.changes = fresh.plan, [*changes_of(fresh, arguments.shown_chart), *companions.changes]
    outcome.undo_first = _undo(context, fresh)
    Upgrade(
        context.run, surveyor, context.approval, HelmCall(context.run, helm, arguments, fresh), companions
    ).carry_out()


def _upgradable(context: Context, request: Request) -> Release | None:
    release = context.surveyor.begin(request).history.releases.get(request.names[0])
    if not context.settings.dry_run and (killed := killed_revision(context.api, release)):
        context.approval.ask([], f"Helm died in revision {killed.number}. Mark that as failed, and plan again?")
        mark_failed(context.run, killed)
        release = context.surveyor.begin(request).history.releases.get(request.names[0])
    for record, why in release.flaws() if release else ():
        raise Refusal(f"{record.ref}: {why}; nothing was changed")
    if release and release.state is State.IN_PROGRESS:
        ways = [f"run {_rollback(context, each)}" for each in release.current[:1] if each is not release.newest]
        way_out = ", or ".join([*ways, "end it with --uninstall"])
        raise Refusal(f"release {release.id} is {release.status}; wait for Helm, or if none is at work, {way_out}")
    if release and not release.is_stored_at_home:
        raise Refusal(f"release {release.id} is stored where the helm program would not find it; use what installed it")
    return release


def _unchanged(context: Context, shown: UpgradePlan, fresh: UpgradePlan) -> UpgradePlan:
    """More to remove is asked about, as in any run. Any other news needs a new plan."""

    def essence(plan: UpgradePlan) -> object:
        records = {(obj.uid, obj.version) for obj in plan.stored.records} if plan.stored else set()
        handed = (*plan.taken, *(each.obj for each in plan.successions))
        return records, {obj.ref for obj in handed}

    context.outcome.failures += [*fresh.plan.failures, *(problem for _, problem in fresh.plan.obstacles)]
    was_to_stay = {obj.uid for obj in (*shown.spared, *shown.kept)}
    if context.outcome.failures or essence(fresh) != essence(shown) or any(o.uid in was_to_stay for o in fresh.drops):
        raise Refusal(f"release {shown.release} or its objects changed after the plan, so Helm was not called")
    return fresh


def _undo(context: Context, upgrade: UpgradePlan) -> str:
    """Helm's own way back would delete what has changed hands."""
    release = shlex.quote(str(upgrade.release))
    if upgrade.base is None:
        return f"{context.outcome.undo_command} {release} --uninstall"
    if upgrade.taken or upgrade.successions:
        return f"{context.outcome.undo_command} {release} --upgrade CHART, with the chart and the values that it had"
    return _rollback(context, upgrade.base)


def _rollback(context: Context, to: Revision) -> str:
    connection, release = context.connection, to.release
    flags = ["--kube-context", connection.context] if connection.context else []
    flags += ["--kubeconfig", connection.flags.kubeconfig] if connection.flags.kubeconfig else []
    return shlex.join(["helm", "rollback", release.name, str(to.number), "-n", release.namespace, *flags])
