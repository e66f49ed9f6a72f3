"""--restore and --upgrade: show the changes, ask once, and make them."""

from __future__ import annotations

from collections.abc import Callable

from release_gc.actions.backup import read_backup
from release_gc.actions.restore import CREATE, Restore
from release_gc.model.errors import Refusal
from release_gc.model.outcome import Change
from release_gc.model.plan import Plan, ReleaseSummary
from release_gc.model.wording import count
from release_gc.run.job import Job
from release_gc.upgrade.companions import read_companions
from release_gc.upgrade.upgrade import Upgrade


def restore(job: Job) -> None:
    session = job.session
    saved = read_backup(session.settings.restore)
    if saved.server not in ("", session.api.client.connection.server):
        session.narrator.warn(f"this backup is from {saved.server}, which is not the server of this context")
    session.api.rediscover()
    work = Restore(session, saved.objects)
    changes = work.plan()
    absent = sum(change.action == CREATE for change in changes)
    question = f"Create {count(absent, 'object')}?" if absent else ""
    _confirm_and_do(job, f"Restore from {session.settings.restore}", changes, question, work.carry_out)
    if not absent:
        session.narrator.say("Nothing to restore.")


def upgrade(job: Job) -> None:
    session, release_id = job.session, job.names[0]
    if session.helm is None:
        raise Refusal("--upgrade needs the helm program; put it on PATH, or name it in HELM_BIN")
    work = Upgrade(session, session.helm, job.surveyor, release_id, read_companions(session.settings.apply))
    session.outcome.plan = Plan((ReleaseSummary(release_id, work.release.status if work.release else "no history"),))
    _confirm_and_do(job, f"{release_id.name} in {release_id.namespace}", work.plan(), "Go ahead?", work.carry_out)


def _confirm_and_do(job: Job, heading: str, changes: list[Change], question: str, do: Callable[[], None]) -> None:
    outcome = job.session.outcome
    outcome.changes, outcome.looked = changes, True
    acts = bool(question) and not job.session.settings.dry_run
    job.reporter.show_changes(heading, will_ask=acts and job.consent.will_ask)
    if acts:
        job.consent.require(question)
        outcome.acted = True
        do()
