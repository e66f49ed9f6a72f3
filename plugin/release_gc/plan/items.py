"""Turns candidates and their verdicts into the plan's items."""

from __future__ import annotations

from collections.abc import Mapping

from release_gc.model import kinds
from release_gc.model.note import Note
from release_gc.model.plan import CLASSES, Item, Reason, Wave
from release_gc.plan.diagnosis import diagnose
from release_gc.plan.facts.leases import holder_of
from release_gc.plan.inquiry import Candidate, Hold, Inquiry
from release_gc.plan.order import family_trees, wave_of
from release_gc.plan.spread import Verdict

_CHOICES = {"excluded": "without that --exclude", "only": "with a wider --only"}
_MOST_HOLDS_OF_A_RULE = 5


def build_items(inquiry: Inquiry, holds: Mapping[str, list[Hold]], verdicts: Mapping[str, Verdict]) -> list[Item]:
    candidates = inquiry.candidates
    going = {uid: candidates[uid].obj for uid, verdict in verdicts.items() if not verdict.causes}
    parents = family_trees(going)
    for uid, verdict in verdicts.items():
        first = verdict.holds[0] if verdict.holds else None
        if first and first.by and first.rule == "owner" and candidates[uid].best.rule == "owned":
            parents[uid] = first.by.uid  # a hold that has spread is never a ring
    items = []
    for uid, verdict in verdicts.items():
        candidate = candidates[uid]
        obj, best, wave = candidate.obj, candidate.best, wave_of(candidate)
        if _is_a_mere_hint(inquiry, candidate, verdict):
            continue
        source_goes = best.source is not None and best.source.uid in going
        is_dead_caller = wave is Wave.CALLERS and any(f.rule == "caller" and not f.holds for f in candidate.findings)
        item = Item(
            obj=obj,
            api_version=inquiry.view.catalog.resources[obj.kind].api_version,
            releases=tuple(subject.id for subject in candidate.subjects),
            evidence=_evidence(inquiry, candidate, verdicts),
            holds=_reasons(verdict.holds),
            wave=wave,
            way_out=_way_out(verdict.causes),
            revision=best.revision,
            goes_with=parents.get(uid, ""),
            by_helm=inquiry.by_helm(candidate),
            before_helm=is_dead_caller or wave is Wave.CUSTOM_RESOURCES,
            stuck=diagnose(inquiry, obj) if obj.deleted else None,
            note=_note(inquiry, candidate, holds[uid], verdict) if verdict.causes or source_goes else None,
            note_at_once=source_goes,
        )
        if item.stuck or best.is_leftover or item.goes:
            items.append(item)
    return sorted(items, key=lambda item: (item.wave, item.obj.ref))


def _is_a_mere_hint(inquiry: Inquiry, candidate: Candidate, verdict: Verdict) -> bool:
    """Nobody asked for the namespace, and no flag would free it."""
    unasked = candidate.best.rule == "namespace" and not inquiry.may_go(candidate)
    return unasked and not verdict.causes <= set(CLASSES)


def _evidence(inquiry: Inquiry, candidate: Candidate, verdicts: Mapping[str, Verdict]) -> tuple[Reason, ...]:
    obj = candidate.obj
    reasons = [Reason(finding.rule, finding.detail) for finding in (candidate.best, *candidate.findings)]
    kept = [owner.uid for owner in obj.owners if owner.uid in verdicts and verdicts[owner.uid].causes]
    if kept and not verdicts[obj.uid].causes and not obj.deleted and obj.kind == kinds.DEPLOYMENT:
        label = inquiry.candidates[kept[0]].obj.ref.label(obj.namespace)
        reasons.insert(0, Reason("owned", f"runs under kept {label}, whose operator is gone"))
    return tuple(dict.fromkeys(reasons))


def _reasons(holds: list[Hold]) -> tuple[Reason, ...]:
    """Guards before classes, since no flag lifts them; and not every Pod that mounts a volume."""
    by_rule: dict[str, list[Reason]] = {}
    for reason in dict.fromkeys(Reason(hold.rule, hold.detail) for hold in holds):
        by_rule.setdefault(reason.rule, []).append(reason)
    rules = sorted(by_rule, key=lambda rule: rule in CLASSES)
    return tuple(reason for rule in rules for reason in by_rule[rule][:_MOST_HOLDS_OF_A_RULE])


def _way_out(causes: set[str]) -> str:
    if not causes <= {*CLASSES, *_CHOICES}:
        return ""
    classes = [name for name in CLASSES if name in causes]
    ways = [f"--include {','.join(classes)}"] if classes else []
    return ", ".join([*ways, *(way for cause, way in _CHOICES.items() if cause in causes)])


def _note(inquiry: Inquiry, candidate: Candidate, holds: list[Hold], verdict: Verdict) -> Note | None:
    """An object that a guard holds may well be someone else's, so it gets no note."""
    obj, best = candidate.obj, candidate.best
    if best.subject is None or best.rule in ("history", "owned", "stuck") or candidate.has("noted") or obj.deleted:
        return None
    if not verdict.causes <= {*CLASSES, *_CHOICES}:
        return None
    classes = tuple(name for name in CLASSES if any(hold.rule == name for hold in holds))
    holder = holder_of(inquiry.view.body_if_readable(obj)) if obj.kind == kinds.LEASE else ""
    return Note(best.subject.id, obj.uid, classes, best.rule, best.detail, holder)
