"""The narrowest run that would remove an object. Each is planned, so that no command is suggested in vain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.model.plan import CLASSES, Item, Plan
from release_gc.plan.patterns import Pattern, exact_pattern
from release_gc.plan.request import Request
from release_gc.plan.view import View


def runs_to_try(view: View, asked: Request, plan: Plan, item: Item) -> Iterator[Request]:
    if not (item.goes or item.way_out.startswith("--include ")):
        return
    lifted = set(CLASSES).intersection(item.way_out.replace(",", " ").split())
    asked = replace(asked, include=asked.include | lifted)
    scopes = [replace(asked, namespace=item.release.namespace, names=(item.release,))] if item.release else []
    if not asked.names:
        home = item.release.namespace if item.release else item.obj.namespace
        scopes += [
            replace(asked, namespace=namespace)
            for namespace in dict.fromkeys([home or asked.namespace, asked.namespace])
        ]
    only = (Pattern.parse(exact_pattern(plan.root_of(item).obj.ref, view.catalog)),)
    yield from (replace(scope, only=only) for scope in scopes)
    yield from scopes


def arguments(request: Request) -> list[str]:
    classes = ",".join(name for name in CLASSES if name in request.include)
    return [
        *(name.name for name in request.names),
        *(["-n", request.namespace] if request.namespace else ["-A"]),
        *(word for pattern in request.only for word in ("--only", pattern.text)),
        *(["--include", classes] if classes else []),
    ]
