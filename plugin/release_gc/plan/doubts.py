"""Circumstances that make any evidence only likely. Each returns its reason, or nothing."""

from __future__ import annotations

from release_gc.helm.release import Role
from release_gc.model import kinds
from release_gc.model.note import Note
from release_gc.model.objects import Manager, Obj
from release_gc.model.times import format_time
from release_gc.plan.facts.life import life_of
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.programs import fit
from release_gc.plan.facts.specs import selects
from release_gc.plan.facts.writers import Writer, is_kubernetes, writer
from release_gc.plan.findings import Finding
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind


def _release_may_be_alive(planning: Planning, finding: Finding) -> str:
    """The release that the evidence points to, or the one whose marks the object bears."""
    releases = filter(None, (finding.release.id if finding.release else None, finding.obj.marks))
    lives = (life_of(planning, release) for release in releases)
    return next((life.sign for life in lives if life.sign and not (planning.request.uninstall and life.is_helms)), "")


def _history_is_stored_elsewhere(planning: Planning, finding: Finding) -> str:
    """Whoever can write a Secret anywhere can claim any namespace, and these rules ask little of the live object."""
    release = finding.release
    if release is None or finding.rule.object_agrees:
        return ""
    homes = (each.record.namespace for each in release.revisions)
    away = [namespace for namespace in homes if namespace not in ("", release.id.namespace)]
    return f"the history that says so is stored in namespace {away[0]}" if away else ""


def _timestamps_were_reset(planning: Planning, finding: Finding) -> str:
    obj, release = finding.obj, finding.release
    if not finding.age_was_reset or finding.rule.by_uid or (release and obj.ref in release.doomed):
        return ""
    vouched_for = release and obj.marks == release.id and not 0 < finding.dropped < obj.created
    return "" if vouched_for else "it was restored from a backup, so its age says nothing"


def _made_again(planning: Planning, finding: Finding) -> str:
    """A memory cannot tell when the release ended, so there a UID does the work of the object's age."""
    obj, release = finding.obj, finding.release
    if release is None or not finding.rule.from_manifest or finding.rule.by_uid or release.has_marked(obj):
        return ""
    return "it was made again since the release was remembered" if release.remembers_another(obj) else ""


def _someone_elses_now(planning: Planning, finding: Finding) -> str:
    """Helm wrote it, and another manager holds its spec or has applied it."""
    obj, release = finding.obj, finding.release
    if finding.rule.is_history or not any(_is_helm(release, each) for each in obj.managers):
        return ""
    note = Note.on(obj)
    weighed_until = _noted_at(obj) if note and "likely" not in note.classes else 0
    for manager in _strangers(planning, finding):
        is_an_edit = writer(manager) is Writer.PERSON and not manager.applied
        is_excused = 0 < manager.time <= max(weighed_until, _lived_until(planning, finding) if is_an_edit else 0)
        if (manager.applied or manager.holds_spec) and not is_excused:
            return f"{manager.name} has {'applied' if manager.applied else 'written to'} it, so it may be theirs now"
    return ""


def _written_since(planning: Planning, finding: Finding) -> str:
    release = finding.release
    if release is None or finding.rule.is_history:
        return ""
    since = finding.dropped or ((release.lifetime.end or _noted_at(finding.obj)) if finding.rule.by_uid else 0)
    for manager in _strangers(planning, finding) if since else ():
        # A dependent is written by its owner's controller, which may well outlive the release.
        is_controller = finding.rule.inherited and writer(manager) is Writer.PROGRAM
        # In the second of an uninstall, the release's own programs were still running.
        late = manager.time >= since if release.installed else manager.time > since
        if manager.wrote_content and late and not is_controller:
            return f"{manager.name} wrote to it at {format_time(manager.time)}, after the release let go of it"
    return ""


def _still_serving(planning: Planning, finding: Finding) -> str:
    obj, release = finding.obj, finding.release
    if release is None or not release.installed or finding.rule.inherited or obj.ref in release.doomed:
        return ""
    if obj.kind != kinds.SERVICE:
        return _runs_unnamed(release, obj)
    for workload in (each for each in planning.found(release, *kinds.LONG_RUNNING) if each.namespace == obj.namespace):
        if _runs_unnamed(release, workload) and selects(
            planning.view.body(obj), workload.kind, planning.view.body(workload)
        ):
            return f"it selects {workload.ref.label(obj.namespace)}, which may still serve the installed release"
    return ""


DOUBTS = (
    _release_may_be_alive,
    _history_is_stored_elsewhere,
    _timestamps_were_reset,
    _made_again,
    _written_since,
    _someone_elses_now,
    _still_serving,
)


def raise_doubts(planning: Planning) -> None:
    def doubt(finding: Finding) -> str:
        if finding.rule.is_deleting or finding.doubt:
            return ""
        try:
            return next(filter(None, (each(planning, finding) for each in DOUBTS)), "")
        except Blind as blind:
            return str(blind)

    # All at once, so that no doubt depends on the order in which the others were raised.
    weighed = {uid: [f.doubted(doubt(f)) for f in each.findings] for uid, each in planning.candidates.items()}
    for uid, findings in weighed.items():
        planning.candidates[uid].findings = findings


def _is_helm(release: ScopedRelease | None, manager: Manager) -> bool:
    return release.is_helm_client(manager) if release else manager.is_helm


def _strangers(planning: Planning, finding: Finding) -> list[Manager]:
    """Not Kubernetes, Helm, whoever wrote Helm's marks, or one of the release's programs."""
    release = finding.release
    managers = finding.obj.managers
    marker = next((each.name for each in managers if each.wrote_marks), None) if finding.obj.marks else None
    if any(each.wrote_marks and _is_helm(release, each) for each in managers):
        marker = None  # whoever applies a copy of the object shares the marks
    others = [each for each in managers if not (is_kubernetes(each) or _is_helm(release, each) or each.name == marker)]
    programs = profile_of(planning, release).programs if release and others else ()
    return [each for each in others if not fit(each.name, programs)]


def _lived_until(planning: Planning, finding: Finding) -> float:
    """The last moment at which the object is known to have been a living release's."""
    release = finding.release
    if release is None:
        return 0
    lives = release.installed or release.to_uninstall or bool(life_of(planning, release.id).sign)
    seen = release.memory.seen if release.memory else 0
    return finding.dropped or release.lifetime.end or (planning.view.now + 1 if lives else seen)


def _noted_at(obj: Obj) -> float:
    return max((each.time for each in obj.managers if writer(each) is Writer.OURSELVES), default=0)


def _runs_unnamed(release: ScopedRelease, obj: Obj) -> str:
    """Helm stops only what a manifest drops, so anything else may have been left running on purpose."""
    roles = {each.role for each in release.dropped_by_ref.get(obj.ref, ())}
    if obj.kind not in kinds.LONG_RUNNING or obj.owners or Role.MANIFEST in roles:
        return ""
    why = "a hook started it" if roles else "the record that names it may have been deleted"
    return f"{why}, and it may still serve the installed release"
