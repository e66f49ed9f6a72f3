"""Where a release stands at the end of a run, for its last lines."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from release_gc.execute.run import Run
from release_gc.helm.records import DRIVERS, RECORD_SELECTOR, record_name
from release_gc.kube.api import Api
from release_gc.kube.parallel import each
from release_gc.model.errors import Refusal
from release_gc.model.objects import ReleaseId

_HURRIED_SECONDS = 3
T = TypeVar("T")


def last_read(read: Callable[[], T], hurried: bool) -> T | None:
    """None if it fails. After Ctrl-C it gets a few seconds, and a second Ctrl-C gives it up."""
    answers: list[T] = []

    def work() -> None:
        with suppress(Refusal):
            answers.append(read())

    if hurried:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        with suppress(KeyboardInterrupt):
            thread.join(_HURRIED_SECONDS)
    else:
        work()
    return answers[0] if answers else None


def newest_revision(api: Api, release: ReleaseId) -> tuple[int, str]:
    """Its number and status; 0 where there is none."""
    selector = f"{RECORD_SELECTOR},name={release.name}"
    for kind in DRIVERS:
        records = ((record_name(obj.ref), obj) for obj in api.index(kind, release.namespace, selector))
        if found := [(name[1], obj.labels.get("status", "")) for name, obj in records if name]:
            return max(found)
    return 0, ""


def note_standing(run: Run, releases: list[ReleaseId], hurried: bool) -> None:
    newest = last_read(lambda: each(partial(newest_revision, run.api), releases), hurried)
    for index, release in enumerate(releases):
        unknown = f"The state of release {release} could not be read."
        run.outcome.standing[str(release)] = _sentence(release, *newest[index]) if newest else unknown


def _sentence(release: ReleaseId, number: int, status: str) -> str:
    if not number:
        return f"Release {release} has no history now."
    after_restore = "; after a restore, helm rollback deploys it again" if status.startswith("uninstall") else ""
    return f"Release {release} has the status {status}, at revision {number}{after_restore}."
