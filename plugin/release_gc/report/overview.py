"""A whole plan for a person: each release's part, the totals, and what could not be judged."""

from __future__ import annotations

from release_gc.model.plan import Plan
from release_gc.model.settings import Settings
from release_gc.model.wording import count, printable, some
from release_gc.report.columns import columns, wrap
from release_gc.report.console import Style
from release_gc.report.counts import counts
from release_gc.report.sections import Section, sections, without_helms
from release_gc.report.table import freeing_commands, table
from release_gc.report.tree import tree

_MOST_UNJUDGED = 10
_PARTS_OF_REMOVE = {"byHelm": "by Helm", "likely": "only likely", "losesData": "WITH DATA"}
_OTHER_COUNTS = {"hold": "held", "stuck": "stuck", "missing": "missing", "deadCalls": "calling in vain"}


def overview(plan: Plan, settings: Settings, context: str, namespace: str, style: Style) -> list[str]:
    wide, named = settings.output == "wide", bool(settings.names)
    lines: list[str] = []
    is_shortened = False
    for section in sections(plan, namespace, show_empty=named):
        section, helms = (section, []) if wide else without_helms(plan, section, style.width)
        body = _body(plan, section, settings, style)
        is_shortened |= bool(helms) or any("... and " in line for line in body)
        parts = (*body, *helms) if settings.output == "tree" else (*helms, *body)  # a tree hangs from its heading
        lines += ["", *heading(section.heading, context, style), *parts]
    lines += columns(("DEAD CALL", "WHY"), plan.dead_calls, style, "yellow")
    if plan.removals or any(release.to_uninstall for release in plan.releases):
        sentences = [_totals(plan, context)]
    else:
        sentences = [] if plan.failures else _nothing_found(plan, context, namespace, named)
    sentences += ["-o wide lists every object."] if is_shortened else []
    closing = [line for each in sentences for line in wrap(printable(each), style.width)]
    return [*lines, *(["", *closing] if closing else []), *_unjudged(plan, style, wide)][1:]


def heading(title: str, context: str, style: Style) -> list[str]:
    whole = f"{title}, context {context}"
    parts = [whole] if len(whole) <= style.width else [f"{title},", f"context {context}"]
    return [style.paint(line, "bold") for part in parts for line in wrap(printable(part), style.width)]


def _body(plan: Plan, section: Section, settings: Settings, style: Style) -> list[str]:
    if settings.output == "tree":
        return [*tree(section, style), *freeing_commands(section.items, settings.command)]
    return table(plan, section, style, settings.command, settings.output == "wide")


def _totals(plan: Plan, context: str) -> str:
    """It names the context again, since the heading of a long plan has scrolled away."""
    amounts = counts(plan)
    parts = ", ".join(f"{amounts[key]} {words}" for key, words in _PARTS_OF_REMOVE.items() if amounts[key])
    rest = "".join(f", {amounts[key]} {words}" for key, words in _OTHER_COUNTS.items() if amounts[key])
    return f"{amounts['remove']} to remove{f' ({parts})' if parts else ''}{rest}, in context {context}."


def _nothing_found(plan: Plan, context: str, namespace: str, named: bool) -> list[str]:
    where = "" if named else f" in namespace {namespace}" if namespace else " in any namespace"
    limit = ", as far as could be read" if plan.unknown else ", as far as could be judged" if plan.unjudged else ""
    lines = [
        f"Nothing to remove{where}{limit}. "
        f"Looked at {count(len(plan.releases), 'release')} and {plan.looked_at}, context {context}."
    ]
    lacks_history = not plan.releases or any(not release.revisions for release in plan.releases)
    if lacks_history and not any(item.stuck for item in plan.items):
        lines.append(
            "A plain helm uninstall erases the history, and some leftovers bear no other trace. "
            f"To find those, give {'' if named else 'NAME and '}--chart or --from; "
            "next time, use --uninstall or --remember."
        )
    return lines


def _unjudged(plan: Plan, style: Style, wide: bool) -> list[str]:
    """Why something could not be read is among the warnings."""
    points = list(plan.unjudged[: None if wide else _MOST_UNJUDGED])
    if len(plan.unjudged) > len(points):
        points.append(f"and {len(plan.unjudged) - len(points)} more, which -o wide lists")
    if plan.unknown:
        points.append(f"what could not be read: {some([problem.what for problem in plan.unknown])}")
    lines = [line for point in points for line in wrap(f"- {printable(point)}", style.width, hanging="  ")]
    return ["", style.paint("Not judged:", "yellow"), *lines] if lines else []
