"""What a plan has to record, so that a later run can ask the same question of the same cluster."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from release_gc.model.objects import Ref
from release_gc.model.settings import Settings


class Cluster(NamedTuple):
    server: str
    uid: str  # of the namespace kube-system, where the user may read it

    @staticmethod
    def at(url: str, uid: str) -> Cluster:
        """Less the URL's user and password."""
        return Cluster(re.sub(r"//[^/]*@", "//", url), uid)

    def is_same_as(self, other: Cluster) -> bool:
        """One cluster may have several addresses, and one address may pass to a new cluster."""
        return self.uid == other.uid if self.uid and other.uid else self.server == other.server


@dataclass(frozen=True)
class Origin:
    cluster: Cluster
    settings: Settings  # only its scope, and the flags that shape a plan
    uninstalls: tuple[str, ...] = ()  # the UID of the newest record of each release to uninstall


@dataclass(frozen=True)
class SavedPlan:
    origin: Origin
    removals: Mapping[str, Ref]  # by UID
