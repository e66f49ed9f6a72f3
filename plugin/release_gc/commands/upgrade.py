"""--upgrade: a Helm upgrade in which objects change hands."""

from __future__ import annotations

from release_gc.commands.context import Context
from release_gc.execute.upgrade.companions import read_companions
from release_gc.execute.upgrade.upgrade import Upgrade
from release_gc.model.errors import Refusal
from release_gc.model.plan import Plan, ReleaseSummary


def upgrade(context: Context) -> None:
    settings, outcome, release_id = context.settings, context.outcome, context.names[0]
    if context.helm is None:
        raise Refusal("--upgrade needs the helm program; put it on PATH, or name it in HELM_BIN")
    companions = read_companions(settings.apply)
    work = Upgrade(
        context.run, context.helm, context.surveyor, release_id, companions, settings.upgrade, settings.helm_args
    )
    outcome.plan = Plan((ReleaseSummary(release_id, work.release.status if work.release else "no history"),))
    outcome.changes, outcome.looked = work.plan(), True
    heading = f"{release_id.name} in {release_id.namespace}"
    context.reporter.show_changes(heading, will_ask=not settings.dry_run and context.consent.will_ask)
    if not settings.dry_run:
        context.approval.ask([], "Go ahead?")
        work.carry_out()
