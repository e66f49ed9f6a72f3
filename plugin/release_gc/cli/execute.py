"""Runs the command, reports however it ends, and gives the exit status."""

from __future__ import annotations

import re
import shlex
import signal
import sys
import traceback
from collections.abc import Callable
from importlib import import_module

from release_gc.cli.question import Question
from release_gc.commands.context import Context
from release_gc.model.errors import Refusal, UsageError
from release_gc.model.outcome import Outcome
from release_gc.model.plan import Problem
from release_gc.model.settings import Settings
from release_gc.report.console import Console
from release_gc.report.reporter import Reporter

DONE, FAILED, FOUND = 0, 1, 3
# Each is the function NAME in commands/NAME.py, which is imported only when it runs. The default is clean.
_COMMANDS: dict[str, Callable[[Settings], object]] = {
    "backups": lambda settings: settings.backups,
    "remember": lambda settings: settings.remember,
    "reviewed": lambda settings: settings.plan,
    "why": lambda settings: settings.why,
    "restore": lambda settings: settings.restore,
    "upgrade": lambda settings: settings.upgrade,
}


def execute(settings: Settings) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console, outcome = Console(settings.debug), Outcome(own_command=_own_command(settings, sys.argv[1:]))
    reporter = Reporter(settings, console, outcome)
    try:
        _command(settings)(Context(settings, console, reporter, Question(settings, console), outcome))
        status = _exit_status(settings, outcome)
    except Refusal as refusal:
        outcome.failures.append(Problem("", str(refusal)))
        status = refusal.exit_status
    except KeyboardInterrupt:
        outcome.interrupted = True
        outcome.failures.append(Problem("", "interrupted" if outcome.acted else "interrupted; nothing was changed"))
        status = FAILED
    except Exception as error:  # the user still needs to hear what was done, and where the backup is
        for line in "".join(traceback.format_tb(error.__traceback__)).splitlines():
            console.debug(line)
        outcome.failures.append(Problem("", f"a bug in release-gc ({type(error).__name__}); --debug shows where"))
        status = FAILED
    reporter.finish()
    if console.write_error:
        console.error(f"cannot write to standard output: {console.write_error}")
    return FAILED if console.write_error else status


def report_bad_usage(error: UsageError, argv: list[str]) -> int:
    """A script that asked for a document gets one, even though the flags could not be read."""
    asked = re.search(r"(?:^| )(?:-o|--output)[ =]?(json|yaml)(?: |$)", " ".join(argv))
    outcome = Outcome(failures=[Problem("", str(error))])
    Reporter(Settings(output=asked[1] if asked else "table"), Console(), outcome).finish()
    return error.exit_status


def _command(settings: Settings) -> Callable[[Context], None]:
    name = next((name for name, is_asked_for in _COMMANDS.items() if is_asked_for(settings)), "clean")
    command: Callable[[Context], None] = getattr(import_module(f"release_gc.commands.{name}"), name)
    return command


def _own_command(settings: Settings, argv: list[str]) -> str:
    """Nothing, if it may hold a secret. Helm has taken its own flags out of the arguments."""
    if settings.helm_args or settings.connection.token or any("://" in word for word in argv):
        return ""
    if not settings.program.startswith("helm"):
        return f"{settings.program} {shlex.join(argv)}"
    scope = ["-n", settings.namespace] if settings.namespace and not settings.all_namespaces else []
    return f"{settings.command} {shlex.join([*scope, *argv])}"


def _exit_status(settings: Settings, outcome: Outcome) -> int:
    plan = outcome.plan
    if settings.check and plan.needs_attention:
        return FOUND
    troubled = outcome.all_failures or (settings.check and plan.unknown)
    return FAILED if troubled and not settings.best_effort else DONE
