"""What the user has agreed to, and what has become of it."""

from __future__ import annotations

from dataclasses import replace

from release_gc.actions.wait import remaining
from release_gc.model import kinds
from release_gc.model.errors import Refusal
from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Plan, ReleaseSummary, Wave
from release_gc.model.wording import count, some
from release_gc.run.job import Job


class Ledger:
    def __init__(self, job: Job, first: Plan) -> None:
        self._job, self._session, self._first = job, job.session, first
        self.results = job.session.outcome.results
        self.approved: dict[str, Item] = {}
        self.failed: dict[str, ReleaseId | None] = {}
        self._to_uninstall = {each.id: each.newest_record for each in first.releases if each.to_uninstall}
        self._latest: dict[ReleaseId | None, Plan] = {}

    def agree_to_first(self) -> None:
        names = [release.name for release in self._to_uninstall]
        self._agree(self._first.removals, f"Uninstall {some(names, 5)} and remove" if names else "Remove")
        self._session.outcome.acted = True

    def agree_to_news(self, plan: Plan) -> bool:
        """True if the user had to be asked, which may have taken long."""
        news = [item for item in plan.removals if item.obj.uid not in self.approved]
        # A new Pod of a Deployment that was agreed to is no news, but new data is.
        roots = [i for i in news if plan.root_of(i).obj.uid not in self.approved or i.obj.kind in kinds.STORED_DATA]
        if roots:
            self._session.narrator.say("A second look found more:")
            more = replace(plan, items=tuple(news), missing=(), releases=_releases_of(plan, news))
            self._job.reporter.show_plan(more, self._job.namespace, self._job.consent.will_ask)
        if news:
            self._agree(news, "Also remove" if roots else "")
        return bool(roots) and self._job.consent.will_ask

    def may_uninstall(self, release: ReleaseSummary) -> bool:
        """Only the installation that was shown, and only once."""
        return self._to_uninstall.get(release.id) == release.newest_record

    def uninstalled(self, release: ReleaseId) -> None:
        del self._to_uninstall[release]

    def back_up(self, items: list[Item]) -> None:
        """A record is saved only as it first was, so that a restore brings the release back installed."""
        backup = self._session.backup
        saved = ((item, backup.saved_version(item.obj)) for item in items if backup.enabled)
        stale = [
            i.obj for i, version in saved if version != i.obj.version and not (version and i.wave >= Wave.OLD_HISTORY)
        ]
        backup.add(self._job.surveyor.read_whole(stale))

    def note_plan(self, plan: Plan) -> None:
        self._latest.pop(None, None)
        self._latest.update(dict.fromkeys([*(release.id for release in plan.releases), None], plan))

    def is_unfinished(self, release: ReleaseId) -> bool:
        open_items = (item for uid, item in self.approved.items() if uid not in self.results)
        return any(release in item.releases and item.wave < Wave.OLD_HISTORY for item in open_items)

    def close(self, verify: bool) -> None:
        """Give every approved object a result, and leave the plan as the last looks saw it."""
        open_items = [item.obj for uid, item in self.approved.items() if uid not in self.results]
        try:
            left = {obj.uid for obj in (remaining(self._session.api, open_items) if verify else open_items)}
        except Refusal:
            left = {obj.uid for obj in open_items}
        if self._session.outcome.acted:
            self.results.update({obj.uid: "skipped" if obj.uid in left else "removed" for obj in open_items})
        self._session.outcome.plan = self._final_plan()
        for item in (item for item in self._session.outcome.plan.items if self.results.get(item.obj.uid) == "skipped"):
            if not item.goes and item.holds[0].rule.name == "unknown":
                self._session.fail(item.obj.ref, f"not removed: {item.holds[0].detail}")
            elif verify and not self._session.outcome.failures:
                why = item.holds[0].detail if item.holds else "it changed after the plan, and is no longer a leftover"
                self._session.narrator.warn(f"{item.obj.ref} was judged again and stays: {why}")

    def _agree(self, items: list[Item], verb: str) -> None:
        data = sum(item.obj.kind in kinds.STORED_DATA for item in items)
        warning = f" The data of {data} of them goes too, and no backup can bring it back." if data else ""
        no_backup = "" if self._session.backup.enabled else " with no backup"
        if verb:
            self._job.consent.require(f"{warning} {verb} {count(len(items), 'object')}{no_backup}?".strip())
        self.back_up(items)
        self.approved.update((item.obj.uid, item) for item in items)

    def _final_plan(self) -> Plan:
        last = self._latest.get(None, self._first)
        now = {i.obj.uid: i for owner, plan in self._latest.items() for i in plan.items if i.release == owner}
        held = (i for i in self._first.items if not i.goes and i.release not in self._latest)
        items = {**{item.obj.uid: item for item in held}, **now}
        for uid, item in self.approved.items():
            if uid not in now or self.results.get(uid) == "removed":
                items[uid] = item
            elif self.results.get(uid) != "skipped":
                items[uid] = replace(item, stuck=now[uid].stuck)
        if not self.approved:
            items.update(self._first.by_uid)
        ordered = tuple(sorted(items.values(), key=lambda item: (item.wave, item.obj.ref)))
        # Without --uninstall the last look covers all, and may have seen what the first could not.
        earlier = self._first.failures if self._session.settings.uninstall else ()
        return replace(self._first, items=ordered, unknown=last.unknown, failures=(*earlier, *last.failures))


def _releases_of(plan: Plan, items: list[Item]) -> tuple[ReleaseSummary, ...]:
    return tuple(release for release in plan.releases if any(item.release == release.id for item in items))
