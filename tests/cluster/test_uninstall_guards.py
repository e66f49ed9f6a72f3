"""Helm deletes whatever its manifest names, so --uninstall looks first; and what a namespace may take along."""

import pytest

from tests.harness.objects import config_map, crd, deployment, helm_marks, hook, namespace, resource, service, webhook
from tests.harness.releases import history

pytestmark = pytest.mark.one_helm


def helm_was_called(scene):
    return scene.get("Secret", "sh.helm.release.v1.op.v1")["metadata"]["labels"]["status"] != "deployed"


def test_a_crd_with_someone_elses_objects_stops_helm(scene):
    scene.install("op", [crd("Queue", scene.group), config_map("own")])
    scene.create(resource(f"{scene.group}/v1", "Queue", "team-a", scene.namespace("team")))

    refused = scene.gc("op", "--uninstall", "--include", "all", "--yes", status=1)
    assert "team-a" in refused.stderr and "--no-helm" in refused.stderr
    assert not helm_was_called(scene)

    scene.gc("op", "--uninstall", "--no-helm", "--include", "crds", "--yes", removes=["ConfigMap/own", history("op")])


def test_a_crd_in_the_manifest_that_nobody_uses_goes_with_helm(scene):
    scene.install("op", [crd("Queue", scene.group)])
    scene.gc("op", "--uninstall", "--yes", removes=["CustomResourceDefinition/queues.*", history("op")])


def test_a_declared_namespace_with_someone_elses_objects_stops_helm(scene):
    jobs = scene.unique("jobs")
    scene.install("op", [namespace(jobs)])
    scene.create(config_map("runbook", jobs))
    assert "runbook" in scene.gc("op", "--uninstall", "--yes", status=1).stderr


def test_a_manifest_that_declares_the_releases_own_namespace(scene):
    home = scene.unique("home")
    scene.create(namespace(home, **helm_marks("op", home)), by="helm")
    scene.install("op", [namespace(home), config_map("settings"), config_map("seed", annotations=hook())], ns=home)
    scene.gc(f"{home}/op", "--uninstall", "--include", "namespace", "--yes", removes=[f"Namespace/{home}"])


def test_a_crd_in_the_manifest_goes_after_the_releases_own_objects_of_it(scene):
    queues = crd("Queue", scene.group)
    scene.install("op", [queues, deployment("op")])
    scene.api.resource("Queue")
    scene.install("op", [queues, deployment("op"), resource(f"{scene.group}/v1", "Queue", "own")])
    scene.gc("op", "--uninstall", "--yes",
             removes=["CustomResourceDefinition/queues.*", "Queue/own", "Deployment/op", history("op")])


def test_the_namespace_goes_and_then_a_webhook_whose_service_was_in_it(scene):
    home = scene.unique("home")
    scene.install("op", [deployment("op"), service("op")], ns=home)
    scene.create(webhook(scene.unique("guard"), f"{home}/op"), by="op")
    scene.gc(f"{home}/op", "--uninstall", "--include", "namespace", "--yes",
             removes=[f"Namespace/{home}", "Validating*/guard-*"])


def test_the_last_look_finds_a_webhook_whose_service_no_manifest_names(scene):
    home = scene.unique("home")
    scene.install("op", [deployment("op")], ns=home)
    scene.create(service("admission", home, owner=scene.get("Deployment", "op", home)), by="op")
    scene.create(webhook(scene.unique("guard"), f"{home}/admission"), by="op")
    scene.create(webhook(scene.unique("unrelated"), f"{scene.ns}/nothing"))
    scene.gc(f"{home}/op", "--uninstall", "--include", "namespace", "--yes",
             removes=[f"Namespace/{home}", "Validating*/guard-*"])


def test_a_namespace_with_someone_elses_objects_stays(scene):
    home = scene.unique("home")
    scene.install("op", [service("op")], ns=home)
    scene.create(config_map("runbook", home))
    result = scene.gc(f"{home}/op", "--uninstall", "--include", "namespace", "--yes",
                      removes=[f"Service/{home}/op", history("op", home)])
    assert "runbook" in result.stdout
