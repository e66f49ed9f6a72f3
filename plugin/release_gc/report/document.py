"""A run as the one document of -o json and -o yaml. Keys may be added, and never changed."""

from __future__ import annotations

import json
from collections import Counter
from typing import get_args

from release_gc.model.fields import Json
from release_gc.model.objects import Ref
from release_gc.model.outcome import Outcome, Result
from release_gc.model.plan import Item
from release_gc.model.times import format_time
from release_gc.report.backups import backup_fields
from release_gc.report.counts import counts
from release_gc.report.explanation import explanation_fields
from release_gc.report.phrases import next_step
from release_gc.report.plan_file import VERSION, seal


def as_text(outcome: Outcome, output: str, command: str) -> str:
    """Both forms escape all but printable ASCII, so the cluster's text is safe as it is."""
    fields = _document(outcome, command)
    if outcome.explanation:
        fields["why"] = explanation_fields(outcome.explanation)
    if outcome.backups is not None:
        fields["backups"] = [backup_fields(entry) for entry in outcome.backups]
    if outcome.restored_from:
        fields["restoredFrom"] = outcome.restored_from
    if outcome.origin:
        seal(fields, outcome.origin)
    if output == "json":
        return json.dumps(fields, indent=2).replace("\x7f", "\\u007f")
    import yaml

    return yaml.safe_dump(fields, sort_keys=False).rstrip("\n")


def _document(outcome: Outcome, command: str) -> Json:
    plan, results = outcome.plan, Counter(outcome.results.values())
    return {
        "version": VERSION,
        "complete": outcome.looked and not plan.unknown,
        "context": outcome.context or None,
        "backup": outcome.backup,
        "counts": counts(plan),
        "results": {result: results[result] for result in get_args(Result)},
        "releases": [{"name": r.id.name, "namespace": r.id.namespace, "status": r.status} for r in plan.releases],
        "items": [_item(item, outcome, command) for item in plan.items],
        "missing": [
            {"apiVersion": each.api_version, **_place(each.ref), "release": each.release.name} for each in plan.missing
        ],
        "changes": [
            {"action": each.action, **_place(each.ref), "detail": each.detail, "result": each.result}
            for each in outcome.changes
        ],
        "deadCalls": [problem._asdict() for problem in plan.dead_calls],
        "unjudged": list(plan.unjudged),
        "notes": list(plan.remarks),
        "unknown": [problem._asdict() for problem in plan.unknown],
        "failures": [problem._asdict() for problem in outcome.all_failures],
    }


def _place(ref: Ref | None) -> Json:
    return {
        "kind": ref and ref.kind.name,
        "namespace": ref.namespace or None if ref else None,
        "name": ref and ref.name,
    }


def _item(item: Item, outcome: Outcome, command: str) -> Json:
    stuck = item.stuck
    return {
        "apiVersion": item.api_version,
        **_place(item.obj.ref),
        "uid": item.obj.uid,
        "release": item.release and item.release.name,
        "releaseNamespace": item.release and item.release.namespace,
        "action": "remove" if item.goes else "hold",
        "evidence": [reason._asdict() for reason in item.evidence],
        "holds": [{"rule": hold.rule.name, "detail": hold.detail} for hold in item.holds],
        "result": outcome.results.get(item.obj.uid, "stuck" if stuck and not item.goes else None),
        "wayOut": item.way_out or None,
        "nextStep": next_step(item) or None,
        "doubt": item.doubt or None,
        "losesData": item.loses_data,
        "byHelm": item.by_helm,
        "goesWith": item.goes_with or None,
        "created": format_time(item.obj.created),
        "revision": item.revision or None,
        "stuck": stuck and {"why": stuck.detail, "command": f"{command} {stuck.way_out}" if stuck.way_out else None},
    }
