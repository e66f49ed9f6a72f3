"""Renders what an upgrade will declare, without changing anything."""

from __future__ import annotations

import json
from collections.abc import Sequence

from release_gc.helm.arguments import Arguments
from release_gc.helm.given_values import without_credentials
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import Document, ManifestReader
from release_gc.helm.program import Helm
from release_gc.helm.records import DRIVERS, stored_values
from release_gc.helm.release import Release
from release_gc.helm.render import capabilities
from release_gc.kube.api import Api
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mappings, text
from release_gc.model.objects import ReleaseId
from release_gc.plan.upgrade.steps import Intent

_RENDER_SECONDS = 600
_REUSE = ("--reuse-values", "--reset-then-reuse-values")
_VALUES = ("-f", "--values", "--set", "--reset-values")
# Flags that `helm upgrade` takes and `helm template` does not, with whether a value follows.
_NOT_FOR_TEMPLATE = {
    **dict.fromkeys(("-i", "--install", "--reset-values", "--cleanup-on-fail", "--recreate-pods", *_REUSE), False),
    **dict.fromkeys(("--history-max", "-o", "--output"), True),
}


def read_intent(
    api: Api, helm: Helm, arguments: Arguments, release: ReleaseId, stored: Release | None, companions: list[Document]
) -> Intent:
    try:
        documents = ManifestReader().read(_render(api, helm, arguments, release, stored))
    except ManifestError as error:
        raise Refusal(f"cannot read what {arguments.shown_chart} renders, {error}; nothing was changed") from None
    return Intent(
        tuple(each for each in documents if each.ref.name and not each.is_hook),
        tuple(each for each in documents if each.is_hook),
        tuple(companions),
        runs_hooks=not arguments.given("--no-hooks"),
        takes_ownership=bool(arguments.given("--take-ownership")),
        rolls_back_by=arguments.given("--atomic", "--rollback-on-failure"),
    )


def _render(api: Api, helm: Helm, arguments: Arguments, release: ReleaseId, stored: Release | None) -> str:
    """A dry run is exact. It fails where a CRD is yet to come or an object is not Helm's, and then a template does."""
    common = [release.name, arguments.chart, "--namespace", release.namespace]
    rehearsal = ["upgrade", *common, *arguments.words, "--install", "--dry-run=server", "--output", "json"]
    rehearsal += ["--take-ownership"] if helm.version >= (3, 17) else []
    result = helm.run(rehearsal, driver=DRIVERS[stored.records[0].kind] if stored else "", limit=_RENDER_SECONDS)
    if result.ok and (manifests := _manifests_in(result.output)) is not None:
        return manifests
    template = ["template", *common, "--values", "-", *_for_template(arguments.words), *capabilities(api)]
    values = json.dumps(_reused_values(api, stored, arguments.words))
    result = helm.run([*template, *(["--is-upgrade"] if stored else [])], stdin=values, limit=_RENDER_SECONDS)
    if not result.ok:
        complaint = without_credentials(result.complaint)
        raise Refusal(f"Helm cannot render {arguments.shown_chart}: {complaint}; nothing was changed")
    return result.output


def _manifests_in(output: str) -> str | None:
    try:  # a chart from a registry prints its digest first
        record = json.loads(output[max(output.find("{"), 0) :])
    except ValueError:
        return None
    return "\n---\n".join(text(part, "manifest") for part in (record, *mappings(record, "hooks")))


def _reused_values(api: Api, release: Release | None, arguments: Sequence[str]) -> Json:
    """Helm keeps the last values when it is told to, and when it is given none."""
    reuses = any(each in _REUSE for each in arguments) or not any(each.startswith(_VALUES) for each in arguments)
    record = release.current[0].record if reuses and release and release.current else None
    body = api.read(record.ref) if record else None
    return stored_values(record.kind, body) if record and body else {}


def _for_template(arguments: Sequence[str]) -> list[str]:
    kept, words = [], iter(arguments)
    for word in words:
        flag, has_value, _ = word.partition("=")
        if flag not in _NOT_FOR_TEMPLATE:
            kept.append(word)
        elif _NOT_FOR_TEMPLATE[flag] and not has_value:
            next(words, None)
    return kept
