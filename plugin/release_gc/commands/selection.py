"""Turns --exclude, --exclude-from and --only into patterns, and checks them against the cluster."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from release_gc.helm.files import name_of, read_text
from release_gc.model.catalog import Catalog
from release_gc.model.errors import Refusal, UsageError
from release_gc.model.settings import Settings
from release_gc.plan.patterns import Pattern

_COMMENT = re.compile(r"(^|\s)#.*")


def exclusions(settings: Settings) -> tuple[Pattern, ...]:
    from_files = (pattern for path in settings.exclude_from for pattern in _read(path))
    return (*map(Pattern.parse, settings.exclude), *from_files)


def check_kinds(patterns: Iterable[Pattern], catalog: Catalog) -> None:
    """A mistyped kind in --exclude would spare nothing. A file may be shared with clusters that have more kinds."""
    for pattern in patterns:
        if not pattern.source and not any(map(pattern.fits_kind, catalog.resources.values())):
            raise UsageError(f'the cluster has no kind "{pattern.kind}" (in {pattern.text}); see kubectl api-resources')


def _read(path: str) -> Iterator[Pattern]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if text := _COMMENT.sub("", line).strip():
            source = f"{name_of(path)}, line {number}"
            try:
                yield replace(Pattern.parse(text), source=source)
            except UsageError as error:
                raise Refusal(f"cannot read {source}: {error}; nothing was changed") from None
