"""Readers for JSON of unknown shape: a field of the wrong type counts as empty."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def dig(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def number(value: Any, *path: str, default: int = 0) -> int:
    found = dig(value, *path)
    return found if isinstance(found, int) else default


def mapping(value: Any, *path: str) -> Json:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def mappings(value: Any, *path: str) -> list[Json]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def texts(value: Any, *path: str) -> list[str]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def walk(value: Any) -> Iterator[tuple[str, Any]]:
    """Every nested value, with the lower-cased keys that lead to it."""
    pending = [("", value)]
    while pending:
        path, item = pending.pop()
        yield path, item
        if isinstance(item, dict):
            pending.extend((f"{path}.{key}".lower(), inner) for key, inner in item.items())
        elif isinstance(item, list):
            pending.extend((path, inner) for inner in item)


def content(body: Json) -> Json:
    """What an object's author wrote: everything but its type, metadata and status."""
    return {key: value for key, value in body.items() if key not in ("apiVersion", "kind", "metadata", "status")}


def strings_in(value: Any) -> set[str]:
    return {item for _, item in walk(value) if isinstance(item, str)}
