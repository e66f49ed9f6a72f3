"""Circumstances that make any evidence only likely. Each returns its reason, or nothing."""

from __future__ import annotations

from release_gc.model.times import format_time
from release_gc.plan.evidence.marked import sign_of_life
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.programs import authors, fit, is_general_client
from release_gc.plan.findings import Finding
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

_profile = once_per_pass(profile_of)


def _release_may_be_alive(planning: Planning, release: ScopedRelease, finding: Finding) -> str:
    return sign_of_life(planning, release.id)


def _history_is_stored_elsewhere(planning: Planning, release: ScopedRelease, finding: Finding) -> str:
    """Whoever can write a Secret anywhere can claim any namespace, and these rules ask little of the live object."""
    if finding.rule.object_agrees or release.stored is None:
        return ""
    away = [record for record in release.stored.records if record.namespace != release.id.namespace]
    return f"the history that says so is stored in namespace {away[0].namespace}" if away else ""


def _timestamps_were_reset(planning: Planning, release: ScopedRelease, finding: Finding) -> str:
    obj = finding.obj
    if not obj.was_restored or finding.rule.by_uid or obj.ref in release.doomed:
        return ""
    vouched_for = obj.marks == release.id and not 0 < finding.dropped < obj.created
    return "" if vouched_for else "it was restored from a backup, so its age says nothing"


def _written_since(planning: Planning, release: ScopedRelease, finding: Finding) -> str:
    since = finding.dropped or (release.lifetime.end if finding.rule.by_uid and not finding.rule.is_history else 0)
    if not since:
        return ""
    for manager in authors(finding.obj):
        # A dependent is written by its owner's controller, which may well outlive the release.
        is_ours = manager.is_helm or (finding.rule.inherited and not is_general_client(manager))
        # In the second of an uninstall, the release's own programs were still running.
        late = manager.time >= since if release.installed else manager.time > since
        if (
            manager.wrote_content
            and late
            and not is_ours
            and not fit(manager.name, _profile(planning, release).programs)
        ):
            return f"{manager.name} wrote to it at {format_time(manager.time)}, after the release let go of it"
    return ""


DOUBTS = (_release_may_be_alive, _history_is_stored_elsewhere, _timestamps_were_reset, _written_since)


def raise_doubts(planning: Planning) -> None:
    def doubt(finding: Finding) -> str:
        release = finding.release
        if release is None or finding.rule.is_deleting:
            return ""
        return next(filter(None, (each(planning, release, finding) for each in DOUBTS)), "")

    # All at once, so that no doubt depends on the order in which the others were raised.
    weighed = {uid: [f.doubted(doubt(f)) for f in each.findings] for uid, each in planning.candidates.items()}
    for uid, findings in weighed.items():
        planning.candidates[uid].findings = findings
