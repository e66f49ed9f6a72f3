"""Where a plan comes from: the cluster, the scope and the flags."""

from __future__ import annotations

import re
from dataclasses import replace

from release_gc.commands.context import Context
from release_gc.kube.errors import ApiError
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref
from release_gc.model.plan import Plan
from release_gc.model.saved_plan import Cluster, Origin
from release_gc.plan.request import Request

_LANDMARK = Ref(NAMESPACE, "", "kube-system")  # it lasts as long as its cluster


def cluster_of(context: Context) -> Cluster:
    try:
        landmark = context.api.read_metadata(_LANDMARK)
    except ApiError as error:
        if not error.status:  # no answer at all
            raise
        landmark = None
    return Cluster(re.sub(r"//[^/]*@", "//", context.connection.server), landmark.uid if landmark else "")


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
        context.outcome.origin = Origin(cluster_of(context), settings, uninstalls)
