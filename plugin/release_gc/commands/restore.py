"""--restore: put the objects of a backup back."""

from __future__ import annotations

import os

from release_gc.commands.context import Context
from release_gc.execute.backup_file import backup_folder, newest_backup, read_backup
from release_gc.execute.restore import CREATE, Restore
from release_gc.execute.restore_selection import choose, first_copies
from release_gc.model.wording import count
from release_gc.plan.patterns import Pattern


def restore(context: Context) -> None:
    settings, outcome = context.settings, context.outcome
    outcome.restored_from = path = _path(context)
    backup = read_backup(path)
    if backup.cluster.server and not backup.cluster.is_same_as(context.cluster):
        context.console.warn(f"this backup is from another cluster than this context's, at {backup.cluster.server}")
    saved = first_copies(backup.objects)
    chosen = choose(saved, [Pattern.parse(each) for each in settings.only], context.api.rediscover())
    work = Restore(context.run, saved, chosen)

    outcome.changes, outcome.looked = work.plan(), True
    absent = sum(change.action == CREATE for change in outcome.changes)
    acts = bool(absent) and not settings.dry_run
    context.reporter.show_changes(f"Restore from {path}", will_ask=acts and context.consent.will_ask)
    if acts:
        context.approval.ask([], f"Create {count(absent, 'object')}?")
        work.carry_out()
    if not absent:
        context.console.say("Nothing to restore.")


def _path(context: Context) -> str:
    """--backups shows bare names, so those work too. A file that is called `last` is ./last."""
    given = context.settings.restore
    if given == "last":
        return newest_backup(context.cluster)
    listed = os.path.join(backup_folder(), given)
    return listed if os.sep not in given and not os.path.lexists(given) and os.path.isfile(listed) else given
