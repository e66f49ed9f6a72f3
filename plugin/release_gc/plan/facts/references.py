"""Which objects an object may refer to: every value that could be a name, unless its key says it is something else."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from release_gc.model import kinds
from release_gc.model.fields import Json, content, mapping, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import Ref

ANY_NAMESPACE = "*"
# Kinds whose content is data, or names nothing that it needs. RBAC rules count only once a workload bears them.
NO_REFERENCES_IN_CONTENT = frozenset(
    (kinds.SECRET, kinds.CONFIG_MAP, kinds.LEASE, kinds.NODE, kinds.NAMESPACE, *kinds.ROLES, *kinds.DERIVED)
)
_RECORDS_AND_MARKS = ("meta.helm.sh/", "helm.sh/", "release-gc/", "kubectl.kubernetes.io/last-applied-")
# By their own name. A volume's claimRef and its like point back at a user, not at something that is used.
_NO_REFERENCE = re.compile(
    r"(match)?labels|matchexpressions|(?!.*(secret|configmap)).*selector|tolerations|(claim|volumesnapshot)ref"
)
_NO_NAME = re.compile(
    r"kind|apiversion|apigroups?|key|type|protocol|operator|verbs|hostname|image|(field|mount|sub)path"
)
_PARTS_WITH_NAMES = re.compile(r".*containers|volumes|volume(mounts|devices)|ports?|env|webhooks|.*headers|metadata")
# A key that ends in one of these says what it names. No other word is trusted to: `certificateRefs` names Secrets.
_SAYS_WHAT = frozenset(
    (
        *("secret", "configmap", "serviceaccount", "service", "claim", "namespace", "container", "port", "scheduler"),
        *("priorityclass", "runtimeclass", "storageclass", "ingressclass"),
    )
)
_KEY_SUFFIX = re.compile(r"( (names?|(key )?(refs?|selector)))+$|s$")
_NAMESPACE = re.compile(r"[a-z0-9][a-z0-9-]*")
_SPELLED = re.compile(r"(?<![\w.-])(?=([\w.-]+)[/:]([\w.-]+)(?:/([\w.-]+))?)")
_HOST = re.compile(r"(?<![\w.-])([a-z0-9][a-z0-9.-]*)")
_PORT = re.compile(r":\d")

Pairs = list[tuple[str, Any]]


class Reference(NamedTuple):
    namespace: str  # empty for a cluster-scoped object
    name: str
    kind: str = ""  # in lower case: the end of a kind's name, or with `is_exact` all of it
    is_exact: bool = False

    def may_be(self, kind: Kind) -> bool:
        name = kind.name.lower()
        if kind == kinds.NAMESPACE or self.is_exact:  # a namespace's name is also the name of much that is in it
            return name == self.kind
        return name.endswith(self.kind)


def could_refer(kind: Kind, body: Json, annotations: Json) -> Json:
    """The part of an object in which references count."""
    spec = {} if kind in NO_REFERENCES_IN_CONTENT else content(body)
    spec = {"conversion": mapping(body, "spec", "conversion")} if kind == kinds.CRD else spec
    return {**spec, "annotations": annotations} if has_own(annotations) else spec


def has_own(annotations: Json) -> bool:
    return any(not str(key).startswith(_RECORDS_AND_MARKS) for key in annotations)


def references(user: Ref, part: Json, known_kinds: Collection[str]) -> set[Reference]:
    """`part` comes from could_refer, and `known_kinds` are the names that a `kind` field is trusted with."""
    found: set[Reference] = set()
    pending: list[tuple[str, Pairs, set[str]]] = [("", list(part.items()), set())]
    while pending:
        parent, pairs, around = pending.pop()
        pairs = [(_words(key), value) for key, value in pairs if not str(key).startswith(_RECORDS_AND_MARKS)]
        fields = {key: value for key, value in pairs if isinstance(value, str)}
        around = {value for key, value in fields.items() if key.endswith("namespace")} or around
        stated = fields.get("kind", "").lower()
        stated = stated if stated in known_kinds or stated in ("user", "group") else ""
        for key, value in pairs:
            if _NO_REFERENCE.fullmatch(key.replace(" ", "")):
                continue
            for item in _flattened(value):
                if isinstance(item, str) and not _is_no_name(parent, key, fields):
                    found.update(_in_text(item, user.namespace, known_kinds))
                    found.update(_by_name(item, user.namespace, parent, key, fields, around, stated))
            pending += ((key, inner, around) for inner in _mappings_in(key, value))
    return found


def _flattened(value: Any) -> list[Any]:
    items, pending = [], [value]
    while pending:
        item = pending.pop()
        pending += reversed(item) if isinstance(item, list) else ()
        items += [] if isinstance(item, list) else [item]
    return items


def _mappings_in(key: str, value: Any) -> Iterator[Pairs]:
    """Mappings, and what stands for one: JSON in a string, a list of flags, a list of names with values."""
    items = _flattened(value)
    for item in items:
        if isinstance(item, dict):
            yield list(item.items())
        elif isinstance(item, str) and item.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                yield [(key, json.loads(item))]
    flags = (item.partition("=") for item in items if isinstance(item, str) and item.startswith("-"))
    settings = [(flag, setting) for flag, _, setting in flags if setting]
    settings += [(item["name"], item["value"]) for item in items if text(item, "name") and text(item, "value")]
    if settings:
        yield list(settings)


def _is_no_name(parent: str, key: str, fields: Json) -> bool:
    if key == "name":
        return bool(_PARTS_WITH_NAMES.fullmatch(parent.replace(" ", "")))
    is_read_with_its_name = (key == "value" and "name" in fields) or (key == "namespace" and "name" in fields)
    return is_read_with_its_name or bool(_NO_NAME.fullmatch(key.replace(" ", "")))


def _by_name(
    value: str, home: str, parent: str, key: str, fields: Json, around: set[str], stated: str
) -> Iterator[Reference]:
    kind = stated if key == "name" and stated else _kind_in(parent if key == "name" else key)
    is_exact = key == "name" and bool(stated)
    if key == "name" and "key" in fields and not is_exact and kind not in ("secret", "configmap"):
        kind = ""  # only those two have keys, whatever the field is called
    beside = fields.get(f"{key}space" if key.endswith("name") else f"{key} namespace", "")
    namespaces = {beside} if _NAMESPACE.fullmatch(beside) else {home or ANY_NAMESPACE, *around}
    for name in {value, *map(str.strip, value.split(","))}:
        yield from (Reference(namespace, name, kind, is_exact) for namespace in ("", *namespaces))


def _in_text(value: str, home: str, known_kinds: Collection[str]) -> Iterator[Reference]:
    """NAMESPACE/NAME, KIND/NAME, an account's user name, an API path, and a Service's DNS name."""
    if not any(sign in value for sign in "/:."):
        return
    for first, second, third in _SPELLED.findall(value):
        yield Reference(first, second)
        yield from [Reference(first, third)] if third else ()
        if first.lower() in known_kinds:
            yield from (Reference(each, second, first.lower(), True) for each in ("", home or ANY_NAMESPACE))
    for match in _HOST.finditer(value):
        labels = match[0].split(".")
        yield from (Reference(namespace, name, "service", True) for name, namespace in zip(labels, labels[1:]))
        if home and (value.endswith(("//", "@"), 0, match.start()) or _PORT.match(value, match.end()) or labels[1:]):
            yield Reference(home, labels[-1], "service", True)


@lru_cache(maxsize=4096)
def _words(key: Any) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(key)).lower()))


@lru_cache(maxsize=4096)
def _kind_in(key: str) -> str:
    endings = (_KEY_SUFFIX.sub("", key).split(), key.split())
    return next((end for words in endings for end in ("".join(words[-2:]), *words[-1:]) if end in _SAYS_WHAT), "")
