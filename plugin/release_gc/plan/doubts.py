"""Circumstances that make any evidence only likely. Each returns its reason, or nothing."""

from __future__ import annotations

from release_gc.model.times import format_time
from release_gc.plan.evidence.marked import sign_of_life
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.programs import authors, fit, is_general_client
from release_gc.plan.inquiry import Finding, Inquiry, doubted, once_per_pass
from release_gc.plan.subject import Subject

_profile = once_per_pass(profile_of)


def _release_may_be_alive(inquiry: Inquiry, subject: Subject, finding: Finding) -> str:
    return sign_of_life(inquiry, subject.id)


def _history_is_stored_elsewhere(inquiry: Inquiry, subject: Subject, finding: Finding) -> str:
    """Whoever can write a Secret anywhere can claim any namespace, and these rules ask little of the live object."""
    if finding.rule not in ("written", "claim", "holder", "caller", "namespace") or subject.release is None:
        return ""
    away = [record for record in subject.release.records if record.namespace != subject.id.namespace]
    return f"the history that says so is stored in namespace {away[0].namespace}" if away else ""


def _timestamps_were_reset(inquiry: Inquiry, subject: Subject, finding: Finding) -> str:
    obj = finding.obj
    if not obj.was_restored or finding.rule in ("history", "noted", "owned", "stuck") or obj.ref in subject.doomed:
        return ""
    vouched_for = obj.marks == subject.id and not 0 < finding.dropped < obj.created
    return "" if vouched_for else "it was restored from a backup, so its age says nothing"


def _written_since(inquiry: Inquiry, subject: Subject, finding: Finding) -> str:
    since = finding.dropped or (subject.lifetime.end if finding.rule in ("owned", "noted") else 0)
    if not since:
        return ""
    for manager in authors(finding.obj):
        # A dependent is written by its owner's controller, which may well outlive the release.
        is_ours = manager.is_helm or (finding.rule == "owned" and not is_general_client(manager))
        # In the second of an uninstall, the release's own programs were still running.
        late = manager.time >= since if subject.installed else manager.time > since
        if (
            manager.wrote_content
            and late
            and not is_ours
            and not fit(manager.name, _profile(inquiry, subject).programs)
        ):
            return f"{manager.name} wrote to it at {format_time(manager.time)}, after the release let go of it"
    return ""


DOUBTS = (_release_may_be_alive, _history_is_stored_elsewhere, _timestamps_were_reset, _written_since)


def raise_doubts(inquiry: Inquiry) -> None:
    def doubt(finding: Finding) -> str:
        subject = finding.subject
        if subject is None or finding.rule == "stuck":
            return ""
        return next(filter(None, (each(inquiry, subject, finding) for each in DOUBTS)), "")

    # All at once, so that no doubt depends on the order in which the others were raised.
    weighed = {uid: [doubted(f, doubt(f)) for f in each.findings] for uid, each in inquiry.candidates.items()}
    for uid, findings in weighed.items():
        inquiry.candidates[uid].findings = findings
