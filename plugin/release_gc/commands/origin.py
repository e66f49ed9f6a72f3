"""Where a plan comes from: the cluster, the scope and the flags."""

from __future__ import annotations

from dataclasses import replace

from release_gc.commands.context import Context
from release_gc.model.plan import Plan
from release_gc.model.saved_plan import Origin
from release_gc.plan.request import Request


def record_origin(context: Context, request: Request, plan: Plan) -> None:
    """With it, the document of a --dry-run is one that --plan takes. Helm's arguments may be secret, and stay out."""
    if context.settings.only_looks and context.settings.output in ("json", "yaml"):
        settings = replace(
            context.settings,
            namespace=request.namespace,
            exclude=tuple(pattern.text for pattern in request.exclude),
            only=tuple(pattern.text for pattern in request.only),
            chart=request.supplied.chart if request.supplied else "",
        )
        uninstalls = tuple(release.newest_record for release in plan.releases if release.to_uninstall)
        context.outcome.origin = Origin(context.cluster, settings, uninstalls)
