"""What is checked between the plan and the request that deletes."""

from tests.mutation.checks import always, never, skip

CHECKS = {
    "execute/approval.py": [
        never("not item.goes"),
        ("item.goes or item.obj.uid not in self.items", "item.goes"),
        skip("self._consent.require(question)"),
        skip("self._back_up(going)"),
        ("        self._back_up(items)\n", ""),
        ("i.loses_data or ", ""),
        never("plan.root_of(i).obj.uid not in self.items"),
        ("return asks and self.will_ask", "return False"),
    ],
    "execute/remover.py": [
        ("self._approval.clear(cascade_of(plan, items))", "self._approval.clear(items)"),
        skip("self._approval.clear([item])"),
        ('"resourceVersion": obj.version, ', ""),
        ("[name for name in obj.finalizers if name not in names]", "[]"),
        never("not _only_status_changed(obj, now)"),
        always("before.generation > 0"),
    ],
    "execute/removal.py": [
        always("time.monotonic() - planned < _FRESH_SECONDS"),
        always("not self._approval.will_ask"),
        never("self._surveyor.is_outdated(request, plan)"),
        ("plan, current = None, plan or look({})", "plan = current = plan or look({})"),
        always("self._run.best_effort or len(self._run.outcome.failures) == self._earlier_failures"),
        never("self._to_uninstall.get(release.id) != release.newest_record"),
        ("return not obstacles", "return True"),
        always("item.before_helm and not self._deletions[item.obj.ref]"),
        always("item.wave == first"),
        ("plan if self._calls_helm(release) else self._first", "self._first"),
        skip('self._results.given_up[f"note on {item.obj.uid}"] = item.release'),
        skip("results.given_up[uid] = item.release"),
        never("self._write_notes(current, batch)"),
        skip("self._approval.clear(doomed)"),
    ],
    "execute/looks.py": [never("self._has_erased(request)")],
    "execute/uninstall.py": [
        never("watch.failed or not timed_out"),
        never('text(body, "metadata", "uid") != head.record.uid'),
    ],
    "commands/clean.py": [
        ("settled(request.only, context.surveyor.view)", "request.only"),
        ("has_work and not blocked and", "has_work and"),
    ],
    "execute/restore.py": [
        ('return "" if is_half_restored(live) else "it exists"', 'return ""'),
        never("self._has_new_history(saved)"),
    ],
    "execute/restore_selection.py": [
        ("found.setdefault(Document(body).ref, body)", "found[Document(body).ref] = body"),
    ],
    "execute/backup_file.py": [always("entry.cluster.is_same_as(cluster)")],
}
