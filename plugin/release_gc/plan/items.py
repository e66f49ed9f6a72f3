"""Turns candidates and their verdicts into the plan's items."""

from __future__ import annotations

from collections.abc import Mapping

from release_gc.model import hold_rules, kinds
from release_gc.model.hold_rules import HoldRule
from release_gc.model.note import Note
from release_gc.model.plan import Item, Objection, Reason, Wave
from release_gc.plan.diagnosis import diagnose
from release_gc.plan.facts.life import sign_of_life
from release_gc.plan.facts.locks import lock_in
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.order import family_trees, wave_of
from release_gc.plan.planning import Planning
from release_gc.plan.spread import Verdict, stays
from release_gc.plan.view import Blind

_MOST_HOLDS_OF_A_RULE = 5


def build_items(planning: Planning, holds: Mapping[str, list[Hold]], verdicts: Mapping[str, Verdict]) -> list[Item]:
    candidates = planning.candidates
    going = {uid: candidates[uid].obj for uid, verdict in verdicts.items() if not verdict.causes}
    parents = family_trees(going)
    for uid, verdict in verdicts.items():
        first = verdict.holds[0] if verdict.holds else None
        if first and first.by and first.rule is hold_rules.OWNER and candidates[uid].best.rule.inherited:
            parents[uid] = first.by.uid  # a hold that has spread is never a ring
    # Without a history, what goes may be the last trace by which the release is found.
    fading = {each for uid in going for each in candidates[uid].releases if not each.stored and not each.memory}
    items = []
    for uid, verdict in verdicts.items():
        candidate = candidates[uid]
        obj, best, wave = candidate.obj, candidate.best, wave_of(candidate)
        if _is_a_mere_hint(planning, candidate, verdict):
            continue
        source_goes = best.source is not None and best.source.uid in going
        is_fading = best.release in fading and bool(verdict.causes) and not best.rule.is_hint
        is_dead_caller = wave is Wave.CALLERS and any(f.dead_services and not f.holds for f in candidate.findings)
        item = Item(
            obj=obj,
            api_version=planning.view.catalog.resources[obj.kind].api_version,
            releases=tuple(release.id for release in candidate.releases),
            evidence=_evidence(planning, candidate, verdicts),
            holds=_reasons(verdict.holds),
            wave=wave,
            way_out=_way_out(verdict.causes),
            doubt=best.doubt or _unmet_condition(planning, holds[uid], verdicts),
            loses_data=obj.kind in kinds.STORED_DATA or any(hold.rule is hold_rules.DATA for hold in holds[uid]),
            revision=best.revision,
            goes_with=parents.get(uid, ""),
            by_helm=planning.by_helm(candidate),
            before_helm=is_dead_caller or wave is Wave.CUSTOM_RESOURCES,
            stuck=diagnose(planning, obj) if obj.deleted else None,
            note=_note(planning, candidate, holds[uid], verdict) if verdict.causes or source_goes else None,
            note_at_once=source_goes or is_fading,
        )
        if item.stuck or best.is_leftover or item.goes:
            items.append(item)
    return sorted(items, key=lambda item: (item.wave, item.obj.ref))


def _is_a_mere_hint(planning: Planning, candidate: Candidate, verdict: Verdict) -> bool:
    """Nobody asked for the namespace, and no flag would free it."""
    unasked = candidate.best.rule.is_hint and not planning.may_go(candidate)
    return unasked and not all(cause.is_class for cause in verdict.causes)


def _unmet_condition(planning: Planning, holds: list[Hold], verdicts: Mapping[str, Verdict]) -> str:
    """The doubt of evidence that is certain only if another object goes."""
    conditional = (hold for hold in holds if hold.rule is hold_rules.LIKELY)
    return next((hold.detail for hold in conditional if hold.by and stays(planning, hold.by, verdicts)), "")


def _evidence(planning: Planning, candidate: Candidate, verdicts: Mapping[str, Verdict]) -> tuple[Reason, ...]:
    obj = candidate.obj
    reasons = [Reason(finding.rule.name, finding.detail) for finding in (candidate.best, *candidate.findings)]
    kept = [owner.uid for owner in obj.owners if owner.uid in verdicts and verdicts[owner.uid].causes]
    if kept and not verdicts[obj.uid].causes and not obj.deleted and obj.kind == kinds.DEPLOYMENT:
        label = planning.candidates[kept[0]].obj.ref.label(obj.namespace)
        reasons.insert(0, Reason("owned", f"runs under kept {label}, whose operator is gone"))
    return tuple(dict.fromkeys(reasons))


def _reasons(holds: list[Hold]) -> tuple[Objection, ...]:
    """Guards before classes, since no flag lifts them; and not every Pod that mounts a volume."""
    by_rule: dict[HoldRule, list[Objection]] = {}
    for reason in dict.fromkeys(Objection(hold.rule, hold.detail) for hold in holds):
        by_rule.setdefault(reason.rule, []).append(reason)
    rules = sorted(by_rule, key=lambda rule: rule.is_class)
    return tuple(reason for rule in rules for reason in by_rule[rule][:_MOST_HOLDS_OF_A_RULE])


def _way_out(causes: set[HoldRule]) -> str:
    if any(cause.is_guard for cause in causes):
        return ""
    classes = [rule.name for rule in hold_rules.CLASSES if rule in causes]
    ways = [f"--include {','.join(classes)}"] if classes else []
    return ", ".join([*ways, *sorted((cause.remedy for cause in causes if cause.is_choice), reverse=True)])


def _note(planning: Planning, candidate: Candidate, holds: list[Hold], verdict: Verdict) -> Note | None:
    """An object that a guard holds may well be someone else's, so it gets no note."""
    obj, best = candidate.obj, candidate.best
    if best.release is None or any(each.rule.by_uid for each in candidate.findings) or obj.deleted:
        return None
    if any(cause.is_guard for cause in verdict.causes) or sign_of_life(planning, best.release.id):
        return None
    # A doubt that hangs on a leftover which goes is over by the time that the note is read.
    lasting = {
        hold.rule for hold in holds if hold.rule is not hold_rules.LIKELY or hold.by is None or hold in verdict.holds
    }
    classes = tuple(rule.name for rule in hold_rules.CLASSES if rule in lasting)
    try:
        lock = lock_in(planning, obj)
    except Blind:
        lock = None
    return Note(best.release.id, obj.uid, classes, best.rule.name, best.detail, lock.holder if lock else "")
