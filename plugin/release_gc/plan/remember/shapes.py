"""The fields of a manifest that a memory may hold as they are. Whatever is not listed here is left out."""

from __future__ import annotations

import re
from typing import Any

from release_gc.model import kinds

NAME = re.compile(r"[\w.:/@*-]{0,317}", re.ASCII)  # of an object, a verb or a label, whose key has a prefix
LABELS, NUMBER, PRESENCE = object(), object(), object()

_NAMED = {"name": NAME}
_SERVICE = {"service": {"name": NAME, "namespace": NAME}}
_SELECTOR = {"matchLabels": LABELS, "matchExpressions": [{"key": NAME, "operator": NAME, "values": [NAME]}]}
_SELECTING = {"spec": {"selector": _SELECTOR}}
_ROLE = {
    "rules": [{"apiGroups": [NAME], "resources": [NAME], "verbs": [NAME], "resourceNames": [NAME]}],
    "aggregationRule": PRESENCE,
}
_BINDING = {"roleRef": {"kind": NAME, "name": NAME}, "subjects": [{"kind": NAME, "name": NAME, "namespace": NAME}]}
_WEBHOOKS = {"webhooks": [{"clientConfig": _SERVICE}]}

INSTANCE = {"labels": {"app.kubernetes.io/instance": NAME, "release": NAME}}
POD = {
    "metadata": {"labels": LABELS},
    "spec": {"serviceAccountName": NAME, "serviceAccount": NAME, "imagePullSecrets": [_NAMED]},
}
BY_KIND = {
    **dict.fromkeys((kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.REPLICA_SET), _SELECTING),
    kinds.REPLICATION_CONTROLLER: {"spec": {"selector": LABELS}},
    kinds.STATEFUL_SET: {
        "spec": {
            "selector": _SELECTOR,
            "serviceName": NAME,
            "replicas": NUMBER,
            "ordinals": {"start": NUMBER},
            "volumeClaimTemplates": [{"metadata": _NAMED}],
        }
    },
    **dict.fromkeys(kinds.ROLES, _ROLE),
    **dict.fromkeys(kinds.BINDINGS, _BINDING),
    kinds.MUTATING_WEBHOOKS: _WEBHOOKS,
    kinds.VALIDATING_WEBHOOKS: _WEBHOOKS,
    kinds.API_SERVICE: {"spec": _SERVICE},
}


def cut_to(shape: Any, value: Any) -> Any:
    """As much of the value as has that shape, or None."""
    if isinstance(shape, list):
        items = (cut_to(shape[0], each) for each in value) if isinstance(value, list) else ()
        return [each for each in items if each is not None] or None
    if shape is NAME:
        return value if isinstance(value, str) and NAME.fullmatch(value) else None
    if shape is NUMBER:
        return value if type(value) is int and abs(value) < 1 << 31 else None
    if not isinstance(value, dict):
        return None
    if shape is PRESENCE:
        return {}
    shapes = {key: NAME for key in value if cut_to(NAME, key)} if shape is LABELS else shape
    fields = {key: cut_to(inner, value.get(key)) for key, inner in shapes.items()}
    return {key: inner for key, inner in fields.items() if inner is not None} or None
