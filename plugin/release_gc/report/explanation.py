"""The answer to --why, for a person and for a script."""

from __future__ import annotations

from release_gc.model.explanation import Explanation
from release_gc.model.fields import Json
from release_gc.model.objects import Manager, Ref
from release_gc.model.times import format_span, format_time
from release_gc.model.wording import printable
from release_gc.report.columns import wrap
from release_gc.report.console import Style
from release_gc.report.overview import heading
from release_gc.report.phrases import verdict

_MARGIN = 12
_MOST_LINES = 8
_FATES = {"remove": "a run would remove it", "hold": "held", "stuck": "stuck"}


def explanation_lines(answer: Explanation, context: str, style: Style, wide: bool) -> list[str]:
    obj, item = answer.obj, answer.item
    owners = [
        each.ref.label(obj.namespace)
        + ("" if each.of == obj.ref else f", which owns {each.of.label(obj.namespace)}")
        + {"exists": "", "gone": " (gone)", "unknown": " (could not be read)"}[each.state]
        for each in answer.owners
    ]
    signs = [tie.detail for tie in answer.ties]
    facts = {
        "Verdict": [_verdict(answer)],
        "Whose": signs,
        "Owners": owners,
        "Created": [f"{format_time(obj.created)}, {format_span(answer.now - obj.created)} ago"],
        "Written by": [_writer(manager, answer.now) for manager in obj.managers] or ["no field manager is recorded"],
        "Evidence": [reason.detail for reason in item.evidence] if item else [],
        "Doubt": [item.doubt] if item and item.doubt else [],
        "Data": ["it is lost if this goes, and no backup brings it back"] if item and item.loses_data else [],
        "Stuck": [item.stuck.detail] if item and item.stuck else [],
        ("Held" if item else "Against"): [
            f"{hold.rule.name}: {hold.detail}"
            for hold in answer.objections
            if hold.detail not in (*signs, item and item.doubt)
        ],
        "Next": [answer.advice + (":" if answer.command else "")] if answer.advice else [],
    }
    lines = [
        *heading(obj.ref.label(obj.namespace) + (f" in {obj.namespace}" if obj.namespace else ""), context, style),
        "",
    ]
    for title, points in facts.items():
        if not wide and len(points) > _MOST_LINES:  # the last owner is the one that tells
            points = [*points[: _MOST_LINES - 2], f"... and {len(points) - _MOST_LINES + 1} more", points[-1]]
        wrapped = [line for point in points for line in wrap(printable(point), style.width - _MARGIN, hanging="  ")]
        lines += [("" if index else title).ljust(_MARGIN) + line for index, line in enumerate(wrapped)]
    return [*lines, *([f"  {printable(answer.command)}"] if answer.command else [])]


def explanation_fields(answer: Explanation) -> Json:
    obj, item, release = answer.obj, answer.item, answer.release
    return {
        "apiVersion": answer.api_version,
        **_place(obj.ref),
        "uid": obj.uid,
        "created": format_time(obj.created),
        "verdict": verdict(item) if item else "none",
        "release": release and release.name,
        "releaseNamespace": release and release.namespace,
        "releaseStatus": answer.status or None,
        "ties": [tie.detail for tie in answer.ties],
        "owners": [{**_place(each.ref), "uid": each.uid, "state": each.state} for each in answer.owners],
        "writers": [
            {"manager": each.name, "time": format_time(each.time) if each.time else None} for each in obj.managers
        ],
        "evidence": [reason._asdict() for reason in item.evidence] if item else [],
        "doubt": (item and item.doubt) or None,
        "holds": [{"rule": hold.rule.name, "detail": hold.detail} for hold in answer.objections],
        "advice": answer.advice or None,
        "command": answer.command or None,
    }


def _place(ref: Ref) -> Json:
    return {"kind": ref.kind.name, "namespace": ref.namespace or None, "name": ref.name}


def _verdict(answer: Explanation) -> str:
    item, release = answer.item, answer.release
    whose = f"release {release.name} in {release.namespace} ({answer.status})" if release else ""
    if item is None:
        return (
            f"part of {whose}; nothing shows that it is a leftover" if whose else "nothing ties it firmly to a release"
        )
    if item.stuck and not whose:
        return "stuck, and tied to no release"
    leftover = "likely a leftover" if item.doubt else "a leftover"
    return f"{leftover}{f' of {whose}' if whose else ', tied to no release'}; {_FATES[verdict(item)]}"


def _writer(manager: Manager, now: float) -> str:
    wrote = "its content" if manager.wrote_content else "only metadata or status"
    return f"{manager.name}: {wrote}" + (f", {format_span(now - manager.time)} ago" if manager.time else "")
