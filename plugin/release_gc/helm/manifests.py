"""Splits manifests into documents, and parses each only as far as someone asks."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from release_gc.helm import go_yaml
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.heads import read_head
from release_gc.helm.mentions import may_mention
from release_gc.model.fields import Json, dig, mapping, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import HOOK, RESOURCE_POLICY, Ref

MOST_DOCUMENTS = 50_000
MOST_SLOW_CHARACTERS = 3 << 20  # the full reader takes seconds for each megabyte
_SEPARATOR = re.compile(r"\n---(?=\s|$)")
_END = re.compile(r"\n\.\.\.(?=\s|$)")
_LEADING_COMMENTS = re.compile(r"(?:\s+|#[^\n]*|%[^\n]*)*")


class Document:
    """One object of a manifest. `ref.namespace` is as written, and may be empty or wrong for the scope."""

    def __init__(self, head: Json, source: str = "", list_is_kept: bool | None = None) -> None:
        self.api_version = text(head, "apiVersion")
        kind = Kind.of(self.api_version, text(head, "kind"))
        self.ref = Ref(kind, text(head, "metadata", "namespace"), text(head, "metadata", "name"))
        self.name_prefix = "" if self.ref.name else text(head, "metadata", "generateName")
        self._source, self._list_is_kept = source, list_is_kept
        if not source:
            self.body = head

    @cached_property
    def body(self) -> Json:
        """Empty where only the head can be read, which costs evidence and never adds any."""
        try:
            return mapping(go_yaml.load(self._source)) if len(self._source) <= MOST_SLOW_CHARACTERS else {}
        except ManifestError:
            return {}

    @property
    def is_hook(self) -> bool:
        return self._has_annotation(HOOK)

    @property
    def is_kept(self) -> bool:
        return bool(self._list_is_kept) or self._has_annotation(RESOURCE_POLICY)

    @property
    def helm_keeps(self) -> bool:
        """On uninstall Helm reads the policy of a List, not of its items."""
        return self.is_kept if self._list_is_kept is None else self._list_is_kept

    def may_mention(self, names: frozenset[str]) -> bool:
        return not self._source or may_mention(self._source, names)

    def _has_annotation(self, key: str) -> bool:
        if self._source and key not in self._source and "\\" not in self._source:
            return False
        return key in mapping(self.body, "metadata", "annotations") if self.body else True


class ManifestReader:
    """Remembers what it has read, since most documents are the same in every revision."""

    def __init__(self) -> None:
        self._documents: dict[str, list[Document]] = {}
        self._texts: dict[str, str] = {}

    def share(self, manifest: str) -> str:
        """One copy in memory of each distinct text."""
        return self._texts.setdefault(manifest, manifest)

    def read(self, manifest: str) -> list[Document]:
        found: list[Document] = []
        allowance = MOST_SLOW_CHARACTERS
        for line, source in split(manifest):
            if source not in self._documents:
                head = read_head(source)
                allowance -= 0 if head or is_json(source) else len(source)
                if allowance < 0:
                    raise ManifestError("too much YAML in a form that is slow to read", line)
                self._documents[source] = [Document(head, source)] if head else read_fully(source, line)
            found += self._documents[source]
        return found


def split(manifest: str) -> Iterator[tuple[int, str]]:
    """Each document that is more than comments, with the number of its first line."""
    line = 0
    pieces = _SEPARATOR.split("\n" + manifest, MOST_DOCUMENTS)
    for index, source in enumerate(pieces):
        if index == MOST_DOCUMENTS:
            raise ManifestError(f"more than {MOST_DOCUMENTS} documents", line)
        start = _content_start(source)
        start = source.rfind("\n", 0, start) + 1 if start < len(source) else start
        content, *ended = _END.split("\n" + source[start:], 1)
        if content.strip():
            # The line break before a marker is the document's own: a block scalar ends with it.
            last_break = "\n" if ended or index < len(pieces) - 1 else ""
            yield line + source.count("\n", 0, start), content[1:] + last_break
        line += source.count("\n") + 1


def is_json(source: str) -> bool:
    try:
        return source.lstrip().startswith(("{", "[")) and _json_values(source) is not None
    except RecursionError:
        return False


def read_fully(source: str, line: int = 1) -> list[Document]:
    return [document for value in parse(source, line) for document in _documents(value)]


def parse(source: str, line: int = 1) -> list[Any]:
    """The values in one document: several where JSON objects follow each other, as jq prints them."""
    try:
        values = _json_values(source) if source.lstrip().startswith(("{", "[")) else None
        return [go_yaml.load(source)] if values is None else values
    except RecursionError:
        raise ManifestError("nested too deeply", line) from None
    except ManifestError as error:
        raise ManifestError(error.problem, line + error.line - 1) from None


def unwrap(value: Any) -> list[Any]:
    """A List's items, or the value alone. The items of a typed list may omit their type."""
    found, pending = [], value[::-1] if isinstance(value, list) else [value]
    while pending:
        each = pending.pop()
        if _is_list(each):
            implied = {"apiVersion": text(each, "apiVersion"), "kind": each["kind"].removesuffix("List")}
            items = reversed(each["items"] or [])
            pending += ({**implied, **item} if isinstance(item, dict) else item for item in items if item is not None)
        else:
            found.append(each)
    return found


def _is_list(value: Any) -> bool:
    if not text(value, "kind").endswith("List") or "items" not in value:
        return False
    return dig(value, "items") is None or isinstance(value["items"], list)


def _documents(value: Any) -> list[Document]:
    list_is_kept = RESOURCE_POLICY in mapping(value, "metadata", "annotations") if _is_list(value) else None
    return [Document(body, list_is_kept=list_is_kept) for body in unwrap(value) if text(body, "kind")]


def _json_values(source: str) -> list[Any] | None:
    values, position = [], _content_start(source)
    try:
        while position < len(source):
            value, end = json.JSONDecoder().raw_decode(source, position)
            values.append(value)
            position = _content_start(source, end)
    except ValueError:
        return None
    return values


def _content_start(source: str, position: int = 0) -> int:
    match = _LEADING_COMMENTS.match(source, position)
    return match.end() if match else position
