"""--restore: put the objects of a backup back."""

from __future__ import annotations

from release_gc.commands.context import Context
from release_gc.execute.backup import read_backup
from release_gc.execute.restore import CREATE, Restore
from release_gc.model.wording import count


def restore(context: Context) -> None:
    settings, outcome = context.settings, context.outcome
    server = context.connection.server
    saved = read_backup(settings.restore)
    if saved.server not in ("", server):
        context.console.warn(f"this backup is from {saved.server}, which is not the server of this context")
    context.api.rediscover()
    work = Restore(context.run, saved.objects)
    outcome.changes, outcome.looked = work.plan(), True
    absent = sum(change.action == CREATE for change in outcome.changes)
    acts = bool(absent) and not settings.dry_run
    context.reporter.show_changes(f"Restore from {settings.restore}", will_ask=acts and context.consent.will_ask)
    if acts:
        context.approval.ask([], f"Create {count(absent, 'object')}?")
        work.carry_out()
    if not absent:
        context.console.say("Nothing to restore.")
