"""What a command works with. This is as far down as `Settings` goes."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from functools import cached_property

from release_gc.execute.approval import Approval, Consent
from release_gc.execute.backup import Backup
from release_gc.execute.run import Run
from release_gc.helm.program import Helm, find_helm
from release_gc.kube.api import Api
from release_gc.kube.client import Client
from release_gc.kube.errors import ApiError
from release_gc.kube.kubeconfig import Connection, load_connection
from release_gc.model.kinds import NAMESPACE
from release_gc.model.objects import Ref, ReleaseId
from release_gc.model.outcome import Outcome
from release_gc.model.plan import Plan
from release_gc.model.saved_plan import Cluster
from release_gc.model.settings import Settings
from release_gc.report.console import Console
from release_gc.report.reporter import Reporter
from release_gc.survey.surveyor import Surveyor

_LANDMARK = Ref(NAMESPACE, "", "kube-system")  # it lasts as long as its cluster


@dataclass(frozen=True)
class Context:
    """The kubeconfig is read when the cluster is first needed."""

    settings: Settings
    console: Console
    reporter: Reporter
    consent: Consent
    outcome: Outcome

    @cached_property
    def connection(self) -> Connection:
        settings, outcome = self.settings, self.outcome
        connection = load_connection(settings.connection)
        outcome.context, outcome.undo_command = connection.context, settings.command
        if connection.is_current_context:  # by the time of an undo, the current context may be another
            flag = "--kube-context" if settings.program.startswith("helm") else "--context"
            outcome.undo_command += f" {flag} {shlex.quote(connection.context)}"
        return connection

    @cached_property
    def api(self) -> Api:
        return Api(Client(self.connection, self.console.debug))

    @cached_property
    def cluster(self) -> Cluster:
        try:
            landmark = self.api.read_metadata(_LANDMARK)
        except ApiError as error:
            if not error.status:  # no answer at all
                raise
            landmark = None
        return Cluster.at(self.connection.server, landmark.uid if landmark else "")

    @cached_property
    def helm(self) -> Helm | None:
        return Helm(path, self.connection, self.console.debug) if (path := find_helm()) else None

    @cached_property
    def surveyor(self) -> Surveyor:
        return Surveyor(self.api, self.console.debug)

    @cached_property
    def run(self) -> Run:
        settings, outcome = self.settings, self.outcome
        backup = Backup(lambda: self.cluster, outcome, not settings.no_backup)
        return Run(self.api, backup, self.console, outcome, settings.timeout, settings.best_effort, settings.command)

    @cached_property
    def approval(self) -> Approval:
        return Approval(self.run, self.consent, self.show_plan, self.surveyor.read_whole)

    @property
    def namespace(self) -> str:
        """Empty for all of them."""
        return "" if self.settings.all_namespaces else self.settings.namespace or self.connection.namespace

    @property
    def names(self) -> tuple[ReleaseId, ...]:
        parts = (name.rpartition("/") for name in self.settings.names)
        return tuple(dict.fromkeys(ReleaseId(namespace or self.namespace, name) for namespace, _, name in parts))

    def show_plan(self, plan: Plan, acts: bool = True) -> None:
        self.reporter.show_plan(plan, self.namespace, will_ask=acts and self.consent.will_ask)
