"""What is checked between the plan and the request that deletes."""

from tests.mutation.checks import always, never

CHECKS = {
    "approval.py": [
        never("not item.goes"),
        ("item.goes or item.obj.uid not in self.items", "item.goes"),
        ("self._consent.require(question)", "pass"),
        ("self._back_up(going)", "pass"),
        ("        self._back_up(items)\n", ""),
        ("i.loses_data or ", ""),
        never("plan.root_of(i).obj.uid not in self.items"),
        ("return asks and self.will_ask", "return False"),
    ],
    "remover.py": [
        ("self._approval.clear(cascade_of(plan, items))", "self._approval.clear(items)"),
        ("self._approval.clear([item])", "pass"),
        ('"resourceVersion": obj.version, ', ""),
        ("[name for name in obj.finalizers if name not in names]", "[]"),
        never("now.uid != obj.uid"),
        never("not _only_status_changed(obj, now)"),
        always("before.generation > 0"),
    ],
    "removal.py": [
        always("time.monotonic() - planned < _FRESH_SECONDS"),
        always("not self._approval.will_ask"),
        never("self._surveyor.is_outdated(request, plan)"),
        ("plan, current = None, plan or look({})", "plan = current = plan or look({})"),
        always("self._run.best_effort or len(self._run.outcome.failures) == self._earlier_failures"),
        never("self._to_uninstall.get(release.id) != release.newest_record"),
        ("return not obstacles", "return True"),
        always("item.before_helm and not self._deletions[item.obj.ref]"),
        always("item.wave == first"),
        never("self._write_notes(current, batch)"),
        ("self._approval.clear(doomed)", "pass"),
    ],
    "uninstall.py": [
        never("watch.failed or not timed_out"),
        never('text(body, "metadata", "uid") != head.record.uid'),
    ],
}
