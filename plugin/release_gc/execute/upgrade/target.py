"""Renders what an upgrade will declare, without changing anything."""

from __future__ import annotations

import json
from collections.abc import Sequence

from release_gc.execute.run import Run
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import Document, ManifestReader
from release_gc.helm.program import Helm
from release_gc.helm.records import stored_values
from release_gc.helm.release import Release
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, text
from release_gc.model.objects import Ref, ReleaseId

_RENDER_SECONDS = 600
_REUSE = ("--reuse-values", "--reset-then-reuse-values")
_VALUES = ("-f", "--values", "--set", "--reset-values")
# Flags that `helm upgrade` takes and `helm template` does not, with whether a value follows.
_NOT_FOR_TEMPLATE = {
    **dict.fromkeys(("-i", "--install", "--reset-values", "--cleanup-on-fail", "--recreate-pods", *_REUSE), False),
    **dict.fromkeys(("--history-max", "-o", "--output"), True),
}


def render(
    run: Run,
    helm: Helm,
    chart: str,
    helm_args: Sequence[str],
    release_id: ReleaseId,
    release: Release | None,
    driver: str,
) -> dict[Ref, Document]:
    """A dry run is exact. It fails where a CRD is yet to come or an object is not Helm's, and then a template does."""
    common = [release_id.name, chart, "--namespace", release_id.namespace]
    rehearsal = ["upgrade", *common, *helm_args, "--install", "--dry-run=server", "--output", "json"]
    result = helm.run(
        [*rehearsal, *(["--take-ownership"] if helm.version >= (3, 17) else [])], driver=driver, limit=_RENDER_SECONDS
    )
    manifest = _manifest_in(result.output) if result.ok else None
    if manifest is None:
        values = _reused_values(run, release, helm_args)
        arguments = ["template", *common, "--values", "-", *_for_template(helm_args), *_capabilities(run)]
        result = helm.run(
            [*arguments, "--no-hooks", *(["--is-upgrade"] if release else [])],
            stdin=json.dumps(values),
            limit=_RENDER_SECONDS,
        )
        manifest = result.output
    if not result.ok:
        raise Refusal(f"Helm cannot render {chart}: {result.complaint}; nothing was changed")
    try:
        documents = ManifestReader().read(manifest)
    except ManifestError as error:
        raise Refusal(f"cannot read what {chart} renders, {error}; nothing was changed") from None
    return {run.api.catalog.place(each.ref, release_id.namespace): each for each in documents if each.ref.name}


def _manifest_in(output: str) -> str | None:
    try:  # a chart from a registry prints its digest first
        return text(json.loads(output[max(output.find("{"), 0) :]), "manifest")
    except ValueError:
        return None


def _reused_values(run: Run, release: Release | None, arguments: Sequence[str]) -> Json:
    """Helm keeps the last values when it is told to, and when it is given none."""
    reuses = any(each in _REUSE for each in arguments) or not any(each.startswith(_VALUES) for each in arguments)
    record = release.current[0].record if reuses and release and release.current else None
    body = run.api.read(record.ref) if record else None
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


def _capabilities(run: Run) -> list[str]:
    versions: set[str] = set()
    for resource in run.api.catalog.resources.values():
        for version in resource.versions:
            api_version = f"{resource.kind.group}/{version}".lstrip("/")
            versions.update((api_version, f"{api_version}/{resource.kind.name}"))
    server = text(run.api.client.request("GET", "/version"), "gitVersion")
    return ["--kube-version", server, *(f"--api-versions={version}" for version in sorted(versions))]
