"""What every form says of one item. It reads a rule's traits and words, and never its name."""

from __future__ import annotations

from release_gc.model.hold_rules import CLASSES
from release_gc.model.plan import Item, Objection
from release_gc.report.columns import LIKELY

LOSES_DATA = "! "


def verdict(item: Item) -> str:
    return "remove" if item.goes else "stuck" if item.stuck else "hold"


def destroys_data(item: Item) -> bool:
    return item.goes and item.loses_data


def stands_out(item: Item, owner: Item | None = None) -> bool:
    """It has a line of its own, whatever takes it along."""
    return bool(item.stuck) or destroys_data(item) or item.doubt not in ("", owner and owner.doubt)


def label(item: Item, namespace: str) -> str:
    return (LOSES_DATA if destroys_data(item) else "") + item.obj.ref.label(namespace)


def why(item: Item) -> str:
    """Why it goes, or else why it stays. Doubt comes first either way."""
    evidence = item.evidence[0].detail
    lead = [f"{LIKELY}{evidence}, but {item.doubt}"] if item.doubt else [evidence] if item.goes else []
    holds = [hold for hold in item.holds if hold.detail != item.doubt and not (item.stuck and hold.rule.is_diagnosed)]
    holds = [hold for hold in holds if not hold.rule.is_plain_from_kind] or holds
    first_of_each = reversed({hold.rule: hold for hold in reversed(holds)}.values())
    reasons = [hold.detail for hold in first_of_each if not _is_mere_evidence(item, hold)]
    reasons = reasons or [f"held by default, as {hold.rule.name}" for hold in holds]
    return "; ".join(dict.fromkeys([*lead, *([item.stuck.detail] if item.stuck else []), *reasons]))


def next_step(item: Item) -> str:
    """The flags that lift its holds. Where no flag does, what would. A stuck item's command stands apart."""
    if item.way_out or item.goes:
        return item.way_out
    has_command = bool(item.stuck and item.stuck.way_out)
    rules = [hold.rule for hold in item.holds if not (has_command and hold.rule.is_diagnosed)]
    first = min((rule for rule in rules if not rule.is_class), key=lambda rule: rule.is_overruled_by_hand, default=None)
    if first and first.is_overruled_by_hand:
        return first.remedy
    steps = [first.remedy or "see --why"] if first else []
    classes = ",".join(rule.name for rule in CLASSES if rule in rules)
    return ", then ".join([*steps, *([f"--include {classes}"] if classes else [])])


def _is_mere_evidence(item: Item, hold: Objection) -> bool:
    return hold.rule.is_class and any(hold.detail == reason.detail for reason in item.evidence)
