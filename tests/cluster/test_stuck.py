"""What holds a namespace or an object that never ends, and --remove-finalizer."""

import shlex

import pytest

from tests.harness.api import DISCOVERY
from tests.harness.objects import (
    api_service,
    claim,
    cluster_role,
    config_map,
    crd,
    deployment,
    pod,
    pod_spec,
    resource,
    rule,
    service_account,
)
from tests.harness.waiting import until

pytestmark = pytest.mark.one_helm
QUICK = ["--timeout", "2s", "--yes"]


def terminate(scene, name):
    """Delete a namespace, and wait until Kubernetes has done what it can."""
    scene.delete("Namespace", name)
    until(lambda: scene.get("Namespace", name)["status"].get("conditions"), "the namespace controller")


def next_command(item):
    words = shlex.split(item["stuck"]["command"])
    return words[words.index("-n"):]


def finalizers(scene, kind, name):
    return scene.get(kind, name)["metadata"].get("finalizers", [])


def test_a_namespace_held_by_a_custom_resource_is_freed_by_the_printed_command(scene):
    ns, finalizer = scene.namespace("vms"), f"{scene.group}/cleanup"
    scene.create(crd("Machine", scene.group),
                 resource(f"{scene.group}/v1", "Machine", "vm-1", ns, finalizers=[finalizer]))
    terminate(scene, ns)

    table = scene.gc("-n", ns, "--check", status=3).stdout
    assert all(words in table for words in ("vm-1", finalizer, "no controller", "--remove-finalizer"))
    held = scene.gc("-n", ns, "--yes", "-o", "json", status=None).item("Namespace", ns)
    assert "Machine/vm-1" in held["stuck"]["why"] and scene.get("Machine", "vm-1", ns)

    scene.run(*next_command(held), "--yes")
    assert not scene.get("Namespace", ns)


def test_a_controller_that_is_left_is_named(scene):
    ns, account = scene.namespace("vms"), f"{scene.ns}/operator"
    scene.create(crd("Machine", scene.group), service_account("operator"),
                 *cluster_role(scene.unique("operator"), account, rule(scene.group, "machines")),
                 deployment("operator", pod=pod_spec(account="operator")),
                 resource(f"{scene.group}/v1", "Machine", "vm-1", ns, finalizers=[f"{scene.group}/cleanup"]))
    scene.delete("Machine", "vm-1", ns)
    why = scene.gc("-n", ns, "--check", "-o", "json", status=3).item("Machine", "vm-1")["stuck"]["why"]
    assert "operator" in why and "no controller" not in why


def test_a_namespace_held_by_a_dead_api_service_is_freed_by_the_printed_command(scene):
    ns, name = scene.namespace("done"), f"v1.{scene.group}"
    scene.create(api_service(scene.group, f"{scene.ns}/metrics"))
    until(lambda: "Stale" in str(scene.api.request("GET", "/apis", accept=DISCOVERY)), "discovery to fail")
    terminate(scene, ns)

    held = scene.gc("-n", ns, "--check", "-o", "json", status=3).item("Namespace", ns)
    assert name in held["stuck"]["why"]
    scene.gc(*next_command(held), "--yes", removes=[f"APIService/{name}"])
    until(lambda: not scene.get("Namespace", ns), "the namespace to end", seconds=120)


def test_the_printed_command_frees_one_object_and_not_its_neighbour(scene):
    scene.create(*(config_map(name, finalizers=[f"{scene.group}/hold"]) for name in ("one", "two")))
    for name in ("one", "two"):
        scene.delete("ConfigMap", name)
    item = scene.gc("--check", "-o", "json", status=3).item("ConfigMap", "one")
    scene.gc(*next_command(item), *QUICK, removes=["ConfigMap/one"])
    assert finalizers(scene, "ConfigMap", "two")


@pytest.mark.core
def test_a_claim_is_freed_once_its_attachment_has_vanished_and_its_neighbour_is_not(scene):
    protection = f"{scene.group}/pvc-protection"
    scene.create(crd("Attachment", scene.group),
                 resource(f"{scene.group}/v1", "Attachment", "vm-1", spec={"volumename": "attached"}),
                 *(claim(name, finalizers=[protection]) for name in ("attached", "detached", "healthy")))
    for name in ("attached", "detached"):
        scene.delete("PersistentVolumeClaim", name)

    result = scene.gc("--remove-finalizer", protection, *QUICK, status=1, removes=["PersistentVolumeClaim/detached"])
    assert "vm-1" in result.stderr
    assert all(protection in finalizers(scene, "PersistentVolumeClaim", name) for name in ("attached", "healthy"))


def test_nothing_is_freed_while_a_pod_uses_it(scene):
    finalizer = f"{scene.group}/protection"
    scene.create(claim("disk", finalizers=[finalizer]), pod("writer", pod=pod_spec(claims=["disk"])))
    scene.delete("PersistentVolumeClaim", "disk")
    result = scene.gc("--remove-finalizer", "*", *QUICK, status=1)
    assert "writer" in result.stderr
    assert finalizer in finalizers(scene, "PersistentVolumeClaim", "disk")


def test_an_attachment_that_appears_during_the_question_keeps_the_finalizer(scene):
    finalizer = f"{scene.group}/protection"
    scene.create(crd("Attachment", scene.group), claim("disk", finalizers=[finalizer]))
    scene.delete("PersistentVolumeClaim", "disk")
    with scene.terminal("--remove-finalizer", finalizer, "--timeout", "2s") as terminal:
        terminal.wait_for()
        scene.create(resource(f"{scene.group}/v1", "Attachment", "vm-1", spec={"volume": "disk"}))
        assert terminal.answer("y") == 1
    assert finalizer in finalizers(scene, "PersistentVolumeClaim", "disk")


def test_only_matching_entries_are_taken_out(scene):
    scene.create(config_map("held", finalizers=["a.test/one", "b.test/two", "a.test/three"]))
    scene.delete("ConfigMap", "held")
    scene.gc("--remove-finalizer", "a.test/*", "--dry-run")
    assert not scene.requests(writes_only=True)
    result = scene.gc("--remove-finalizer", "a.test/*", *QUICK, status=1)
    assert finalizers(scene, "ConfigMap", "held") == ["b.test/two"]
    assert "--remove-finalizer b.test/two" in result.stderr


def test_a_wildcard_never_matches_kubernetes_own_finalizers(scene):
    own = "service.kubernetes.io/load-balancer-cleanup"
    scene.create(config_map("held", finalizers=[own, "a.test/one"]))
    scene.delete("ConfigMap", "held")
    scene.gc("--remove-finalizer", "*", *QUICK, status=1)
    assert finalizers(scene, "ConfigMap", "held") == [own]
    scene.gc("--remove-finalizer", own, *QUICK, removes=["ConfigMap/held"])


def test_a_stuck_object_outside_the_scope_keeps_its_finalizer(scene):
    other = scene.namespace("other")
    scene.install("app", [config_map("settings")])
    scene.create(config_map("here", finalizers=["a.test/one"]), config_map("there", other, finalizers=["a.test/one"]))
    scene.delete("ConfigMap", "here")
    scene.delete("ConfigMap", "there", other)
    scene.gc("app", "--remove-finalizer", "*", *QUICK)
    scene.gc("--remove-finalizer", "*", *QUICK, removes=["ConfigMap/here"])
    assert scene.get("ConfigMap", "there", other)
