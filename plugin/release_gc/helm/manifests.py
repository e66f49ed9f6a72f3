"""Splits manifests into documents, and parses each only as far as someone asks."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from release_gc.helm.budget import Budget
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.heads import read_head
from release_gc.helm.mentions import may_mention
from release_gc.model.fields import Json, dig, mapping, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import HOOK, RESOURCE_POLICY, Ref
from release_gc.text.documents import JSON_READER, load_yaml
from release_gc.text.limits import Allowance

MOST_DOCUMENTS = 50_000
MOST_CHARACTERS = 8 << 20  # in one document; the API server takes no object over 3 MiB
_LONGEST_NAME = 4096
_STEPS_A_DOCUMENT = 30
_STEPS_AN_ENTRY = 10  # the rules look at a document in every revision that has it
_SEPARATOR = re.compile(r"\n---(?=\s|$)")
_END = re.compile(r"\n\.\.\.(?=\s|$)")
_CONTENT_LINE = re.compile(r"\n[^\S\n]*[^\s#%]")
_BEFORE_JSON = re.compile(r"\s*(?:#[^\n]*)?")
_ALIAS = re.compile(r"\*(?<=[\s\[{,:]\*)[\w-]")
_ANCHOR = re.compile(r"&(?<=[\s\[{,:]&)[\w-]")


class Document:
    """One object of a manifest. `ref.namespace` is as written, and may be empty or wrong for the scope."""

    def __init__(
        self, head: Json, source: str = "", list_is_kept: bool | None = None, steps: Allowance | None = None
    ) -> None:
        """With a `source`, the body is parsed from it when first asked for. Without, `head` is the body."""
        self.api_version = text(head, "apiVersion")
        kind = Kind.of(self.api_version, text(head, "kind"))
        self.ref = Ref(kind, text(head, "metadata", "namespace"), text(head, "metadata", "name"))
        self.name_prefix = "" if self.ref.name else text(head, "metadata", "generateName")
        annotations = mapping(head, "metadata", "annotations")
        self.is_hook, self.is_kept = HOOK in annotations, bool(list_is_kept) or RESOURCE_POLICY in annotations
        self._source, self._list_is_kept, self._steps = source, list_is_kept, steps
        if not source:
            self.body = head

    @cached_property
    def body(self) -> Json:
        """Empty where only the head can be read. A guard must then take the object to use anything it may mention."""
        try:
            return mapping(parse(self._source, steps=self._steps)[0])
        except ManifestError:
            return {}

    @property
    def helm_keeps(self) -> bool:
        """On uninstall Helm reads the policy of a List, not of its items."""
        return self.is_kept if self._list_is_kept is None else self._list_is_kept

    def may_mention(self, names: frozenset[str]) -> bool:
        return not self._source or may_mention(self._source, names)

    def spells(self, word: str) -> bool:
        return word in (self._source or str(self.body))


class ManifestReader:
    """Remembers what it has read, since most documents are the same in every revision."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._documents: dict[str, list[Document]] = {}
        self._texts: dict[str, str] = {}
        self._releases: dict[tuple[str, str], ManifestReader] = {}

    def of_release(self, namespace: str, name: str) -> ManifestReader:
        """The reader for the records of that name in that namespace, which keeps to their budget."""
        if (namespace, name) not in self._releases:
            self._releases[namespace, name] = ManifestReader(self.budget.of_release(namespace))
        return self._releases[namespace, name]

    def share(self, manifest: str) -> str:
        """One copy in memory of each distinct text."""
        if manifest not in self._texts:
            self.budget.keeping.spend(sys.getsizeof(manifest))
        return self._texts.setdefault(manifest, manifest)

    def read(self, manifest: str) -> list[Document]:
        found: list[Document] = []
        self.budget.steps.spend(len(manifest) // 256 + manifest.count("\n") // 16 + 4 * manifest.count("\n---"))
        for line, source in split(manifest):
            if source not in self._documents:
                self._documents[source] = self._read_new(source, line)
            found += self._documents[source]
            if len(found) > MOST_DOCUMENTS:
                raise ManifestError(f"more than {MOST_DOCUMENTS} documents", line)
        self.budget.steps.spend(_STEPS_AN_ENTRY * len(found))
        return found

    def _read_new(self, source: str, line: int) -> list[Document]:
        if len(source) > MOST_CHARACTERS:
            raise ManifestError(f"a document over {MOST_CHARACTERS >> 20} MiB", line)
        steps = self.budget.steps
        steps.spend(len(source) // 32)
        # Aliases are expanded now, so that a bomb refuses its release and does not just hide one body.
        head = None if _ANCHOR.search(source) and _ALIAS.search(source) else read_head(source, steps)
        documents = [Document(head, source, steps=steps)] if head else read_fully(source, line, steps)
        steps.spend(_STEPS_A_DOCUMENT * len(documents))
        for each in documents:
            if max(map(len, (each.api_version, each.name_prefix, each.ref.kind.name, *each.ref[1:]))) > _LONGEST_NAME:
                raise ManifestError("a name that is longer than any object's", line)
        return documents


def split(manifest: str, first_line: int = 1) -> Iterator[tuple[int, str]]:
    """Each document that is more than comments, with the number of its first line."""
    line = first_line - 1
    pieces = _SEPARATOR.split("\n" + manifest, MOST_DOCUMENTS)
    for index, piece in enumerate(pieces):
        if index == MOST_DOCUMENTS:
            raise ManifestError(f"more than {MOST_DOCUMENTS} documents", line)
        source = "\n" + piece
        if first := _CONTENT_LINE.search(source):
            end = _END.search(source, first.start())
            # The line break before a marker is the document's own: a block scalar ends with it.
            last_break = "\n" if end or index < len(pieces) - 1 else ""
            if content := source[first.start() + 1 : end.start() if end else None]:
                yield line + source.count("\n", 0, first.start()), content + last_break
        line += source.count("\n")


def read_fully(source: str, line: int = 1, steps: Allowance | None = None) -> list[Document]:
    return [document for value in parse(source, line, steps) for document in _documents(value)]


def parse(source: str, line: int = 1, steps: Allowance | None = None) -> list[Any]:
    """The values in one document: several where JSON objects follow each other, as jq prints them."""
    steps = steps or Allowance()
    try:
        values = _json_values(source, steps) if source.lstrip().startswith(("{", "[")) else None
        values = [load_yaml(source, steps)] if values is None else values
        steps.spend_on_walking(values)
        return values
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


def _json_values(source: str, steps: Allowance) -> list[Any] | None:
    steps.spend(sum(map(source.count, ",[{#")))
    values, position = [], 0
    try:
        while position < len(source):
            steps.spend(4)
            if (skipped := _BEFORE_JSON.match(source, position)) and skipped[0]:
                position = skipped.end()
                continue
            value, position = JSON_READER.raw_decode(source, position)
            values.append(value)
    except ValueError:
        return None
    return values
