"""--backups: list the backups on this machine. It needs no cluster."""

from __future__ import annotations

from release_gc.commands.context import Context
from release_gc.execute.backup_file import backup_folder, list_backups


def backups(context: Context) -> None:
    context.outcome.backups, context.outcome.looked = list_backups(), True
    context.reporter.show_backups(str(backup_folder()))
