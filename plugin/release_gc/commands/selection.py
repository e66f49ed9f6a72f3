"""Turns --exclude, --exclude-from and --only into patterns, and checks them against the cluster."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from release_gc.helm.files import name_of, read_text
from release_gc.model.catalog import Catalog
from release_gc.model.errors import Refusal, UsageError
from release_gc.model.settings import Settings
from release_gc.plan.patterns import Pattern

MOST_BYTES = 1 << 20
MOST_PATTERNS = 5000
_COMMENT = re.compile(r"(^|\s)#.*")
_LINE = re.compile(r"[\w*?[][\w*?[\]!.-]*(/[\w*?[\]!-]+)?/[^/\s#\"']+(?<![,;])", re.ASCII)


def exclusions(settings: Settings, warn: Callable[[str], None] = lambda message: None) -> tuple[Pattern, ...]:
    patterns = list(map(Pattern.parse, settings.exclude))
    for path in settings.exclude_from:
        patterns += (found := _read(path))
        if not found:  # as a failed download leaves it
            warn(f"{name_of(path)} has no pattern, so it spares nothing")
    return tuple(patterns)


def check_kinds(patterns: Iterable[Pattern], catalog: Catalog) -> None:
    """A mistyped kind in --exclude would spare nothing. A file may be shared with clusters that have more kinds."""
    for pattern in patterns:
        if not pattern.source and not any(map(pattern.fits_kind, catalog.resources.values())):
            raise UsageError(f'the cluster has no kind "{pattern.kind}" (in {pattern.text}); see kubectl api-resources')


def _read(path: str) -> list[Pattern]:
    lines = enumerate(read_text(path, MOST_BYTES).split("\n"), 1)
    texts = [(number, text) for number, line in lines if (text := _COMMENT.sub("", line).strip())]
    if len(texts) > MOST_PATTERNS:
        raise Refusal(f"{name_of(path)} has more than {MOST_PATTERNS} patterns; use wildcards, as in secret/apps/*")
    return [_parse(text, f"{name_of(path)}, line {number}") for number, text in texts]


def _parse(text: str, source: str) -> Pattern:
    """A line that is passed over protects nothing, so whatever cannot be meant as it stands is refused."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":  # as it was typed in a shell
        text = text[1:-1]
    if not _LINE.fullmatch(text) or not text.isprintable():
        raise Refusal(
            f'cannot read {source}: "{text[:80]}" is not one KIND/NAME or KIND/NAMESPACE/NAME; '
            "write one a line, a comment after a blank and #, and a blank in a name as %20"
        )
    return replace(Pattern.parse(text), source=source)
