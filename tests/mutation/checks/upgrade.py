"""What keeps an upgrade from losing an object, or taking someone else's."""

from tests.mutation.checks import always, never, skip

SWEEP = "tests/unit/executing/test_fault_sweep.py"

CHECKS = {
    "commands/upgrade.py": [
        ("not settings.dry_run and not outcome.all_failures", "not outcome.all_failures"),
        never("essence(fresh) != essence(shown)"),
        ("if context.outcome.failures or ", "if "),
        never("any(o.uid in was_to_stay for o in fresh.drops)"),
        never("release.state is State.IN_PROGRESS"),
    ],
    "execute/upgrade/upgrade.py": [
        skip("self._approval.clear(self._plan.plan.removals)"),
        skip("self._keep(obj, marks.TO_STAY)"),
        skip("self._keep(obj, marks.TO_GO)"),
        ("if not self._helm_succeeded:\n", "if True:\n"),
        skip("self._journal.remember(obj.ref, api.read(obj.ref))"),
    ],
    "execute/upgrade/drops.py": [
        ("[item for item in items if item.goes]", "items"),
        always("not any(each.loses_data or each.obj.kind in CONTAINERS for each in going)"),
    ],
    "execute/upgrade/retire.py": [
        ("            self._secure()\n            owners = []", "            owners = []"),
        ("if others := [name for name in item.obj.finalizers if name != HANDOVER_FINALIZER]:", "if others := []:"),
        ('self._drops.delete(owners, "Orphan")', "self._drops.delete(owners)"),
    ],
    "execute/upgrade/to_controller.py": [
        ("unadopted and succession.obj in self._upgrade.drops", "unadopted"),
        (*skip("self._tell_heirs(promised)"), SWEEP, "-k", "to_an_absent_controller"),
        skip("recreate(self._api, ref, saved, [])"),
    ],
    "execute/upgrade/to_helm.py": [
        ("live is None or live.uid != obj.uid", "live is None"),
        ("if ref.kind in kinds.STORED_DATA:", "if False:"),
        never("live.marks not in (obj.marks, release)"),
    ],
    "execute/upgrade/journal.py": [never("live.marks not in (None, was.marks, self._release)")],
    "execute/upgrade/companions.py": [never("holder not in (None, self._release)")],
    "execute/upgrade/witness.py": [
        always("began - _SLACK <= newest.record.created <= last_seen + _SLACK"),
        skip("fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)"),
        ("deployed[-1].record.uid", "api.client.connection.server"),
    ],
    "execute/upgrade/helm_call.py": [never("any(sign in result.errors for sign in _ANOTHER_HELM)")],
    "plan/upgrade/planner.py": [
        ("if not marks.is_kept(obj)]", "]"),
        never("obj.marks not in (None, comparison.release) and not obj.deleted"),
        ("if not rolls_back_by:", "if True:"),
        ("if not precious:", "if True:"),
    ],
    "plan/upgrade/handovers.py": [
        ("needed or succession", "succession"),
        never("obj.marks not in (None, comparison.release)"),
    ],
    "plan/upgrade/comparison.py": [
        ("obj.kind not in CONTAINERS and ", ""),
        (" and self._is_ours(obj)", ""),
    ],
    "plan/upgrade/hooks.py": [
        never("is_hook and HOOK not in obj.annotations and obj.marks != comparison.release"),
        never("held_as and held_as.name not in request.include"),
        never("any(pattern.fits(obj.ref, comparison.view.catalog) for pattern in request.exclude)"),
    ],
    "plan/upgrade/leftovers.py": [
        ("release != heir and (sign", "False and (sign"),
        ('else next(holds, "")', 'else ""'),
    ],
}
