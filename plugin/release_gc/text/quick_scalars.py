"""The quick reader's values that may span lines.

Each function takes the rest of the line where the value begins, and the number of the next line. It returns the
value, and the number of the first line after it.
"""

from __future__ import annotations

import re
from typing import Any

from release_gc.text.limits import Allowance
from release_gc.text.scalars import as_key, plain_value

_LINE_END = re.compile(r" *$| +#")
_INSIDE = {'"': re.compile(r'[^"\\]*(?:\\.[^"\\]*)*'), "'": re.compile(r"[^']*(?:''[^']*)*")}
_ESCAPE = re.compile(r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", **{same: same for same in "\"\\/ '"}}
_BLOCK_HEADER = re.compile(r"([|>])([1-9]?)([-+]?)(?: *$| +#)")
_FLOW_TOKEN = re.compile(
    r""" *(?:([][{},]|:(?= )|(?<="):|"[^"\\]*"|'[^']*'|(?:[\w/]|[-.]\w)[\w./=@+*:-]*(?<!:))|$|(?<= )#)"""
)


class Declined(Exception):
    """This is for the full reader."""


def quoted(rest: str, lines: list[str], at: int) -> tuple[str, int]:
    quote, line, pieces = rest[0], rest[1:], []
    while True:
        inside = _INSIDE[quote].match(line)
        assert inside
        after = line[inside.end() :]
        if after[:1] == quote:
            break
        piece = inside[0] if after else inside[0].rstrip(" \t")  # what is after it is a backslash that joins lines
        if not after and piece != line and piece.endswith("\\"):
            raise Declined
        below = at
        while at < len(lines) and not lines[at].strip(" \t"):
            at += 1
        if at == len(lines) or lines[at][0] != " ":
            raise Declined
        pieces += [piece, "\n" * (at - below) or ("" if after else " ")]
        line, at = lines[at].lstrip(" \t"), at + 1
    if not _LINE_END.match(after, 1):
        raise Declined
    pieces.append(inside[0])
    return "".join(piece.replace("''", "'") if quote == "'" else _ESCAPE.sub(_unescape, piece) for piece in pieces), at


def _unescape(escape: re.Match[str]) -> str:
    if not escape[1] and escape[2] not in _ESCAPED:
        raise Declined
    return chr(int(escape[1][1:], 16)) if escape[1] else _ESCAPED[escape[2]]


def block_scalar(rest: str, lines: list[str], at: int, parent: int) -> tuple[str, int]:
    header = _BLOCK_HEADER.match(rest)
    if header is None:
        raise Declined
    style, digit, chomping = header.groups()
    indent = parent + int(digit) if digit else _indent_of_block(lines, at, parent)
    margin, breaks, folds = " " * indent, 0, False
    pieces: list[str] = []
    while at < len(lines):
        line = lines[at]
        if len(line) > indent and line.startswith(margin):
            is_prose = style == ">" and line[indent] not in " \t"
            pieces += [("\n" * (breaks - 1) or " ") if folds and is_prose else "\n" * breaks, line[indent:]]
            breaks, folds = 0, is_prose
        elif line.strip(" "):
            break
        at += 1
        breaks += at < len(lines)  # the last line ends in none
    kept = breaks if chomping == "+" else min(breaks, 1) if pieces and not chomping else 0
    return "".join(pieces) + "\n" * kept, at


def _indent_of_block(lines: list[str], start: int, parent: int) -> int:
    indent = parent + 1
    for at in range(start, len(lines)):
        rest = lines[at].lstrip(" ")
        indent = max(indent, len(lines[at]) - len(rest))
        if rest:
            break
    return indent


def flow(rest: str, lines: list[str], at: int, deepest: int, allowance: Allowance) -> tuple[Any, int]:
    tokens, depth, position = [], 0, 0
    while True:
        allowance.spend(2)
        match = _FLOW_TOKEN.match(rest, position)
        if match is None or depth > deepest:
            raise Declined
        if token := match[1]:
            if token == ":" and (position == 0 or match.end() - position > 100):  # far from its key
                raise Declined
            tokens.append(token)
            depth += (token in "[{") - (token in "]}")
            position = match.end()
            if depth == 0:
                break
        elif at < len(lines) and lines[at][:1] in ("", " "):
            rest, position, at = lines[at], 0, at + 1
        else:
            raise Declined
    if not _LINE_END.match(rest, position):
        raise Declined
    return _flow_value(tokens[::-1]), at


def _flow_value(tokens: list[str]) -> Any:
    """Takes the value's tokens off the end of the list, whose brackets are balanced."""
    token = tokens.pop()
    if token in ("]", "}", ",", ":"):
        raise Declined
    if token not in ("[", "{"):
        return token[1:-1] if token[0] in "\"'" else plain_value(token)
    closing, keys, values = "]" if token == "[" else "}", [], []
    while tokens[-1] != closing:
        if closing == "}":
            if tokens[-1] in ("[", "{") or len(tokens[-1]) > 500:
                raise Declined
            keys.append(as_key(_flow_value(tokens)))
            if tokens.pop() != ":":
                raise Declined
        values.append(_flow_value(tokens))
        if tokens[-1] != closing and tokens.pop() != ",":
            raise Declined
    tokens.pop()
    return values if closing == "]" else dict(zip(keys, values))
