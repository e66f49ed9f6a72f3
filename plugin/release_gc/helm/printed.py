"""Finds the manifests in what `helm get all` and `helm install --dry-run` print, among headers, values and notes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from release_gc.helm.files import objects_in, values_in
from release_gc.helm.go_yaml import ManifestError
from release_gc.model.fields import Json, mapping, mappings, text
from release_gc.model.objects import ReleaseId

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HEADER = re.compile(
    r"^NAME: (\S+)(?: .*)?\n\s*(?:LAST DEPLOYED: .*\n\s*)?NAMESPACE: (\S*)(?: .*)?\n\s*STATUS: ", re.MULTILINE
)
# A chart's values come first, and may have keys of these names. Its notes come last, and may hold anything.
_HOOKS = re.compile(r"^HOOKS: *\n\s*(?=---|MANIFEST:)", re.MULTILINE)
_MANIFEST = re.compile(r"^MANIFEST: *$", re.MULTILINE)
_NOTES = re.compile(r"^NOTES: *$", re.MULTILINE)
_OBJECT = re.compile(r'^kind:|"kind":', re.MULTILINE)


class Printed(NamedTuple):
    release: ReleaseId | None  # if Helm said whose they are
    objects: list[Json]


def read_printed(content: str) -> Iterator[Printed]:
    """Plain manifests, and any number of Helm's reports after them."""
    content = _COLOUR.sub("", content)  # Helm 4 colours its headers
    headers = list(_HEADER.finditer(content))
    before = content[: headers[0].start()] if headers else content
    if not headers or _OBJECT.search(before):  # otherwise it is Helm's log
        yield from _from_documents(before)
    line = before.count("\n") + 1
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(content)]):
        report = content[header.start() : end]
        yield Printed(ReleaseId(header[2], header[1]), _from_report(report, line))
        line += report.count("\n")


def _from_report(report: str, line: int) -> list[Json]:
    hooks = _HOOKS.search(report)
    manifest = hooks and _MANIFEST.search(report, hooks.end())
    if not (hooks and manifest):
        raise ManifestError("Helm's report has no MANIFEST; save helm get all, or helm install --dry-run, whole", line)
    notes = _NOTES.search(report, manifest.end())
    parts = ((hooks.end(), manifest.start()), (manifest.end(), notes.start() if notes else len(report)))
    return [body for start, end in parts for body in objects_in(report[start:end], line + report.count("\n", 0, start))]


def _from_documents(content: str) -> Iterator[Printed]:
    for line, value in values_in(content, also=_is_release):
        if not _is_release(value):
            yield Printed(None, [value])
            continue
        sources = [text(part, "manifest") for part in (*mappings(value, "hooks"), value)]
        try:
            objects = [body for source in sources for body in objects_in(source)]
        except ManifestError as error:
            raise ManifestError(f"in a manifest of this release, {error}", line) from None
        yield Printed(ReleaseId(text(value, "namespace"), value["name"]), objects)


def _is_release(value: Any) -> bool:
    """What `-o json` and `-o yaml` print."""
    return bool(text(value, "name") and mapping(value, "info")) and "kind" not in value
