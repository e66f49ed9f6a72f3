"""Lays rows out as columns, or one under the other where a terminal is too narrow for that."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import groupby

from release_gc.model.wording import printable
from release_gc.report.console import Style

_GAP = 2
_NARROWEST_REASON = 36
_GLUE = "\0"  # a space at which no line breaks; printable text never holds one
Row = Sequence[str]


def columns(headers: Row, rows: Sequence[Row], style: Style, colour: str) -> list[str]:
    """The first column names an object, and the second says why. Only that one is wrapped."""
    if not rows:
        return []
    used = [index for index in range(len(headers)) if index < 2 or any(row[index] for row in rows)]
    table: list[Row] = [[printable(row[index]) for index in used] for row in (headers, *rows)]
    narrow: list[Row] = [table[0][:2], *(_as_two_cells(table[0], row) for row in table[1:])]
    first, *lines = _side_by_side(table, style.width) or _side_by_side(narrow, style.width) or _stacked(narrow, style)
    return ["", style.paint(first, colour), *lines]


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Names and flags stay whole, so that they can be copied."""
    lines = [indent + text]
    if width and len(lines[0]) > width:
        wrapper = textwrap.TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
        lines = wrapper.wrap(text)
    return [line.replace(_GLUE, " ") for line in lines]


def _as_two_cells(headers: Row, row: Row) -> Row:
    name, why, *rest = row
    extras = [f"{header.lower()}: {cell}" for header, cell in zip(headers[2:], rest) if cell]
    # A way out such as "--include kept" stays on one line, unless it is several.
    glued = (extra if len(extra) > _NARROWEST_REASON + 4 else extra.replace(" ", _GLUE) for extra in extras)
    return name, why + (f" ({', '.join(glued)})" if extras else "")


def _side_by_side(table: list[Row], width: int) -> list[str]:
    """Nothing, if that leaves the reasons too little room."""
    from tabulate import tabulate  # here, since JSON and empty plans need not pay for its import

    widths = [max(map(len, column)) for column in zip(*table)]
    room = width - sum(widths) + widths[1] - _GAP * (len(widths) - 1) if width else 0
    longest_word = max(len(word) for row in table for word in row[1].split(" "))
    if width and room < max(min(widths[1], _NARROWEST_REASON), longest_word):
        return []
    cells = []
    for above, (name, why, *rest) in zip([("", ""), *table], table):
        lines = wrap(why, room)
        cells.append([name, "the same" if len(lines) > 1 and why == above[1] else "\n".join(lines), *rest])
    return [line.rstrip() for line in tabulate(cells, tablefmt="plain", disable_numparse=True).splitlines()]


def _stacked(table: list[Row], style: Style) -> list[str]:
    """Neighbours with the same reason share it."""
    lines = [table[0][0]]
    for why, rows in groupby(table[1:], key=lambda row: row[1]):
        lines += [*(row[0] for row in rows), *wrap(why, style.width, "    ")]
    return lines
