"""Reads the chart given with --chart, as the history that a plain uninstall erased."""

from __future__ import annotations

from collections.abc import Sequence

from release_gc.helm.given_values import without_credentials
from release_gc.helm.program import Helm
from release_gc.helm.render import render
from release_gc.kube.api import Api
from release_gc.model.errors import Refusal
from release_gc.model.objects import ReleaseId
from release_gc.plan.request import Supplied


def read_chart(helm: Helm | None, api: Api, release: ReleaseId, chart: str, arguments: Sequence[str]) -> Supplied:
    if helm is None:
        raise Refusal("--chart needs the helm program; put it on PATH or in HELM_BIN, or give manifests with --from")
    documents, shown = render(helm, api, release, chart, arguments), without_credentials(chart)
    if not documents:
        raise Refusal(f"{shown} renders no object; give the values that {release.name} had after --")
    return Supplied(tuple(documents), chart=shown)
