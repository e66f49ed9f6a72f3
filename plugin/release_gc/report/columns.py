"""Lays rows out as columns, or one under the other where a terminal is too narrow for that."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from release_gc.model.wording import printable
from release_gc.report.console import Style

_GAP = 2
_NARROWEST_REASON = 28


def columns(headers: Sequence[str], rows: Sequence[Sequence[str]], style: Style, colour: str) -> list[str]:
    """The first column names an object, and the second says why. Only that one is wrapped."""
    from tabulate import tabulate  # here, since JSON and empty plans need not pay for its import

    if not rows:
        return []
    used = [index for index in range(len(headers)) if index < 2 or any(row[index] for row in rows)]
    table = [[printable(row[index]) for index in used] for row in (headers, *rows)]
    widths = [max(len(row[index]) for row in table) + _GAP for index in range(len(used))]
    room = style.width - sum(widths) + widths[1]
    if style.width and room < min(widths[1], _NARROWEST_REASON):
        first, *lines = _stacked(table, style.width)
    else:
        cells = [[row[0], "\n".join(wrap(row[1], room if style.width else 0)), *row[2:]] for row in table]
        first, *lines = tabulate(cells, tablefmt="plain", disable_numparse=True).splitlines()
    return ["", style.paint(first.rstrip(), colour), *(line.rstrip() for line in lines)]


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Names and flags stay whole, so that they can be copied."""
    if not width:
        return [indent + text]
    return textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _stacked(table: list[list[str]], width: int) -> list[str]:
    headers, *rows = table
    lines = [headers[0]]
    for name, why, *rest in rows:
        lines += [f"  {name}", *wrap(why, width, "      ")]
        lines += [f"      {header.lower()}: {cell}" for header, cell in zip(headers[2:], rest) if cell]
    return lines
