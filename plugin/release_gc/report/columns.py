"""Lays rows out as columns, or one under the other where there is too little room for that."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby

from release_gc.model.wording import printable
from release_gc.report.console import Style

_GAP = 2
_NARROWEST_REASON = 36
_NARROWEST_STEP = 24
_GLUE = "\0"  # a space at which no line breaks; printable text never holds one
_FLAG_AND_VALUE = re.compile(r"(--(?:include|exclude|only|remove-finalizer)|-o) (?=\S)")
LIKELY = "likely: "
Row = Sequence[str]


def columns(headers: Row, rows: Sequence[Row], style: Style, colour: str, loud: bool = False) -> list[str]:
    """An object, the reason, the next step and more. Only the two sentences are wrapped. `loud` paints every line."""
    if not rows:
        return []
    used = [index for index in range(len(headers)) if index < 2 or any(row[index] for row in rows)]
    table: list[Row] = [[printable(row[index]) for index in used] for row in (headers, *rows)]
    narrow: list[Row] = [table[0][:2], *(_as_two_cells(table[0], row) for row in table[1:])]
    first, *lines = _side_by_side(table, style.width) or _side_by_side(narrow, style.width) or _stacked(narrow, style)
    return ["", style.paint(first, colour), *(style.paint(line, colour) if loud else line for line in lines)]


def wrap(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    """Names, and flags with their values, stay whole, so that they can be copied."""
    if len(indent + text) <= width:
        return [indent + text]
    wrapper = textwrap.TextWrapper(width, indent, indent + hanging, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in wrapper.wrap(_glued(text))]


def _glued(text: str) -> str:
    return _FLAG_AND_VALUE.sub(rf"\1{_GLUE}", text)


def _as_two_cells(headers: Row, row: Row) -> Row:
    name, why, *rest = row
    extras = [f"{header.lower()}: {cell}" for header, cell in zip(headers[2:], rest) if cell]
    return name, why + (f" ({', '.join(extras)})" if extras else "")


def _side_by_side(table: list[Row], width: int) -> list[str]:
    """Nothing, if that leaves the reasons too little room."""
    from tabulate import tabulate  # here, since JSON and empty plans need not pay for its import

    widths = [max(map(len, column)) for column in zip(*table)]
    excess = sum(widths) + _GAP * (len(widths) - 1) - width
    for index, narrowest in ((2, _NARROWEST_STEP), (1, _NARROWEST_REASON)):
        if excess > 0 and index < len(widths):
            longest_word = max(len(word) for row in table for word in _glued(row[index]).split(" "))
            cut = min(excess, max(widths[index] - max(narrowest, longest_word), 0))
            widths[index], excess = widths[index] - cut, excess - cut
    if excess > 0:
        return []
    cells = [["\n".join(wrap(cell, room)) for cell, room in zip(row, widths)] for row in table]
    for above, row, shown in zip(table, table[1:], cells[1:]):
        if "\n" in shown[1] and row[1] == above[1]:
            shown[1] = f"{LIKELY if row[1].startswith(LIKELY) else ''}the same"
    return [line.rstrip() for line in tabulate(cells, tablefmt="plain", disable_numparse=True).splitlines()]


def _stacked(table: list[Row], style: Style) -> list[str]:
    """Neighbours with the same reason share it."""
    lines = [table[0][0]]
    for why, rows in groupby(table[1:], key=lambda row: row[1]):
        lines += [line for row in rows for line in wrap(row[0], style.width, hanging="  ")]
        lines += wrap(why, style.width, "    ")
    return lines
