"""Reads the YAML that charts and kubectl usually write, some thirty times as fast as PyYAML without libyaml.

It declines whatever it is not sure of, mistakes included, and a property test holds it to the full reader.
"""

from __future__ import annotations

import re
from typing import Any

from release_gc.text.limits import DEEPEST, Allowance
from release_gc.text.quick_scalars import Declined, block_scalar, flow, quoted
from release_gc.text.scalars import as_key, plain_value

_KEY = re.compile(
    r"""(?:((?:[\w$/]|\.(?!\.))[\w./:@$+=-]{0,500})|"([^"\\]{0,500})"|'([^']{0,500})'):(?: +|$)"""
)
_NO_PLAIN_START = frozenset("?:,[]{}#&*!|>'\"%@`")
_ODD_CHARACTER = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def load(source: str, allowance: Allowance) -> dict[str, Any]:
    """A document that is one block mapping."""
    allowance.spend(2 * source.count("\n") + source.count("\\") + source.count("''") + len(source) // 64)
    source = source.replace("\r\n", "\n")
    if _ODD_CHARACTER.search(source):
        raise Declined
    reader = _Reader(source.split("\n"), allowance)
    if reader.indent != 0:
        raise Declined
    return reader.mapping(1)


class _Reader:
    """It stands on line `at`, where `rest` is still unread and begins in column `indent`: -1 at the end."""

    def __init__(self, lines: list[str], allowance: Allowance) -> None:
        self.lines, self.allowance = lines, allowance
        self.go_to(0)

    def go_to(self, start: int) -> None:
        lines = self.lines
        for at in range(start, len(lines)):
            rest = lines[at].lstrip(" ")
            if rest and rest[0] != "#":
                self.at, self.rest, self.indent = at, rest, len(lines[at]) - len(rest)
                return
        self.at, self.rest, self.indent = len(lines), "", -1

    def node(self, parent: int, depth: int) -> Any:
        self.allowance.spend(3)
        if depth > DEEPEST:
            raise Declined
        if self.rest[:2] in ("-", "- "):
            return self.sequence(depth)
        return self.mapping(depth) if _KEY.match(self.rest) else self.value(self.rest, parent, depth)

    def mapping(self, depth: int) -> dict[str, Any]:
        indent, found = self.indent, {}
        while self.indent == indent:
            match = _KEY.match(self.rest)
            if match is None:
                raise Declined
            key = as_key(plain_value(match[1])) if match[1] else match[2] or match[3] or ""
            rest = self.rest[match.end() :]
            if rest and rest[0] != "#":
                found[key] = self.value(rest, indent, depth + 1)
                continue
            self.go_to(self.at + 1)
            is_below = self.indent > indent or (self.indent == indent and self.rest[:2] in ("-", "- "))
            found[key] = self.node(indent, depth + 1) if is_below else None
        if self.indent > indent:
            raise Declined
        return found

    def sequence(self, depth: int) -> list[Any]:
        indent, found = self.indent, []
        while self.indent == indent and self.rest[:2] in ("-", "- "):
            rest = self.rest[1:].lstrip(" ")
            if rest and rest[0] != "#":
                self.rest, self.indent = rest, indent + len(self.rest) - len(rest)
            else:
                self.go_to(self.at + 1)
            found.append(self.node(indent, depth + 1) if self.indent > indent else None)
        if self.indent > indent:
            raise Declined
        return found

    def value(self, rest: str, parent: int, depth: int) -> Any:
        """What begins with `rest`, inside a collection in column `parent`."""
        found: Any
        first = rest[0]
        if first not in _NO_PLAIN_START and rest[:2] not in ("-", "- "):
            return self.plain(rest, parent)
        if first in "\"'":
            found, end = quoted(rest, self.lines, self.at + 1)
        elif first in "|>":
            found, end = block_scalar(rest, self.lines, self.at + 1, parent)
        elif first in "[{":
            found, end = flow(rest, self.lines, self.at + 1, DEEPEST - depth, self.allowance)
        else:
            raise Declined
        self.go_to(end)
        return found

    def plain(self, rest: str, parent: int) -> Any:
        pieces = []
        while True:
            words, comment, _ = rest.partition(" #")
            words = words.rstrip(" ")
            if ": " in words or words[-1] == ":" or "\t" in words:
                raise Declined
            pieces.append(words)
            below = self.at + 1
            self.go_to(below)
            if self.indent <= parent:
                return plain_value("".join(pieces))
            if comment or "".join(self.lines[below : self.at]).strip(" "):
                raise Declined
            pieces.append("\n" * (self.at - below) or " ")
            rest = self.rest
