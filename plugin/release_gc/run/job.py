"""Connects to the cluster, and gathers what every job works with."""

from __future__ import annotations

import shlex
from typing import NamedTuple, Protocol

from release_gc.actions.backup import Backup
from release_gc.actions.session import Session
from release_gc.helm.program import Helm, find_helm
from release_gc.kube.api import Api
from release_gc.kube.client import Client
from release_gc.kube.kubeconfig import load_connection
from release_gc.model.objects import ReleaseId
from release_gc.model.outcome import Outcome
from release_gc.model.settings import Settings
from release_gc.report.console import Console
from release_gc.report.reporter import Reporter
from release_gc.survey.surveyor import Surveyor


class Consent(Protocol):
    @property
    def will_ask(self) -> bool: ...

    def require(self, question: str) -> None:
        """Return if the user agrees, and raise UsageError otherwise."""


class Job(NamedTuple):
    session: Session
    surveyor: Surveyor
    reporter: Reporter
    consent: Consent
    namespace: str  # empty for all of them

    @property
    def names(self) -> tuple[ReleaseId, ...]:
        parts = (name.rpartition("/") for name in self.session.settings.names)
        return tuple(dict.fromkeys(ReleaseId(namespace or self.namespace, name) for namespace, _, name in parts))


def connect(settings: Settings, console: Console, reporter: Reporter, consent: Consent, outcome: Outcome) -> Job:
    connection = load_connection(settings.connection)
    outcome.context, outcome.undo_command = connection.context, settings.command
    if connection.is_current_context:  # by the time of an undo, the current context may be another
        flag = "--kube-context" if settings.program.startswith("helm") else "--context"
        outcome.undo_command += f" {flag} {shlex.quote(connection.context)}"
    api = Api(Client(connection, console.debug))
    helm = Helm(path, connection, console.debug) if (path := find_helm()) else None
    session = Session(settings, api, helm, Backup(connection.server, outcome, not settings.no_backup), console, outcome)
    namespace = "" if settings.all_namespaces else settings.namespace or connection.namespace
    return Job(session, Surveyor(api, console.debug), reporter, consent, namespace)
