"""Several releases across namespaces, torn down in one command."""

import pytest

from tests.harness.objects import (
    KEEP,
    claim,
    cluster_role,
    config_map,
    crd,
    deployment,
    hook,
    job,
    lease,
    pod_spec,
    resource,
    rule,
    secret,
    service,
    service_account,
    stateful_set,
    webhook,
)
from tests.harness.releases import history
from tests.harness.waiting import until


def stack(scene):
    """Sixteen releases as (namespace, name, templates, CRDs), in the order of their installation."""
    system, data, apps, edge = map(scene.unique, ("system", "data", "apps", "edge"))
    group = scene.group
    operator = [service_account("operator"), deployment("operator", pod=pod_spec(image="operator", account="operator")),
                *cluster_role(scene.unique("operator"), f"{system}/operator", rule(group, "backends"))]
    backend = resource(f"{group}/v1", "Backend", "main", finalizers=[f"{group}/cleanup"], annotations=KEEP)
    return [
        (system, "operator", operator, [crd("Backend", group)]),
        (system, "admission", [deployment("admission"), service("admission")], []),
        (system, "certificates", [secret("authority", annotations=hook())], []),
        (system, "drainer", [config_map("drainer"), job("drain", annotations=hook("pre-delete"))], []),
        (data, "database", [stateful_set("database", pod=pod_spec(secrets=["login"])), secret("login")], []),
        (data, "archive", [claim("archive", annotations=KEEP)], []),
        (data, "backend", [backend], []),
        (data, "interrupted", [config_map("interrupted")], []),
        *((apps, f"app-{n}", [service(f"app-{n}"), config_map(f"seed-{n}", annotations=hook())], []) for n in range(6)),
        (edge, "gateway", [deployment("gateway"), service("gateway", type="LoadBalancer")], []),
        (edge, "routes", [config_map("routes"), config_map("mirror", apps)], []),
    ]


def install_all(scene, releases):
    for ns, name, templates, crds in releases:
        scene.helm("install", name, scene.chart(templates, crds=crds), "-n", ns, "--create-namespace",
                   "--disable-openapi-validation")


@pytest.mark.one_helm
@pytest.mark.timeout(900)
def test_sixteen_releases_go_in_one_command_and_install_again(scene):
    scene.create(config_map("bystander"))
    before = {ref: meta["uid"] for ref, meta in scene.settle().items()}
    releases = stack(scene)
    install_all(scene, releases)
    system, data = scene.unique("system"), scene.unique("data")
    scene.edit_revision("interrupted", 1, lambda record: record["info"].update(status="pending-install"), data)
    scene.wait_for("PersistentVolumeClaim", "data-database-0", data)
    scene.create(lease("operator-lock", "default", holder=f"{scene.pod_of('operator', system)}_1f0c"), by="operator")
    scene.create(webhook(scene.unique("admission"), f"{system}/admission", resources=["configmaps", "secrets"],
                         operations=["UPDATE", "DELETE"]), by="admission")
    scene.delete("Service", "admission", system)
    argv = [*(f"{ns}/{name}" for ns, name, _, _ in reversed(releases)), "--uninstall", "--include", "all",
            "--remove-finalizer", f"{scene.group}/*", "--ignore-not-found", "--timeout", "20s", "--yes"]

    result = scene.run(*argv, timeout=600)

    assert len(releases) == 16 and "drain outlasted" in result.stderr
    assert {ref: meta["uid"] for ref, meta in scene.settle().items()} == before, result.output
    scene.gc(*argv)
    install_all(scene, releases)


@pytest.mark.one_helm
def test_releases_go_in_the_order_given(scene):
    back = scene.namespace("back")
    scene.install("a", [config_map("a")])
    scene.install("b", [config_map("b")], ns=back)
    scene.install("c", [config_map("c")])
    scene.install("stays", [config_map("stays")])
    start = scene.plane.audit_position()
    scene.gc("c", f"{back}/b", "a", "--uninstall", "--yes",
             removes=["ConfigMap/[ac]", f"ConfigMap/{back}/b", history("[ac]"), history("b", back)])
    deleted = [entry["objectRef"] for entry in scene.plane.audit_entries(start) if entry["verb"] == "delete"]
    assert [each["name"] for each in deleted if each["resource"] == "configmaps"] == ["c", "b", "a"]


@pytest.mark.one_helm
def test_a_mistyped_name_stops_the_whole_stack(scene):
    scene.install("web", [config_map("web")])
    assert "wbe" in scene.gc("web", "wbe", "--uninstall", "--yes", status=1).stderr


@pytest.mark.one_helm
def test_a_crd_goes_after_a_later_release_that_uses_it(scene):
    scene.install("operator", [config_map("operator")], crds=[crd("Backend", scene.group)])
    scene.install("user", [resource(f"{scene.group}/v1", "Backend", "main")])
    scene.gc("operator", "user", "--uninstall", "--include", "crds", "--yes",
             removes=["ConfigMap/operator", "Backend/main", "CustomResourceDefinition/backends.*", history("*")])


@pytest.mark.one_helm
def test_a_dead_webhook_of_a_later_release_does_not_block_an_earlier_one(scene):
    scene.install("app", [config_map("settings")])
    scene.install("admission", [service("admission")])
    scene.create(webhook(scene.unique("admission"), f"{scene.ns}/admission", resources=["configmaps"],
                         operations=["DELETE"]), by="admission")
    scene.delete("Service", "admission")
    scene.gc("app", "admission", "--uninstall", "--timeout", "10s", "--yes",
             removes=["ConfigMap/settings", "Validating*/admission-*", history("*")])


@pytest.mark.one_helm
def test_a_run_that_is_killed_is_finished_by_the_next(scene):
    scene.install("a", [config_map("a"), config_map("seed", annotations=hook())])
    scene.install("b", [config_map("b"), job("drain", annotations=hook("pre-delete"))])
    argv = ["a", "b", "--uninstall", "--ignore-not-found", "--yes"]
    with scene.expecting(["ConfigMap/[ab]", "ConfigMap/seed", history("*")]):
        with scene.terminal(*argv):
            until(lambda: scene.get("Job", "drain"), "the hook", seconds=120)
        scene.run(*argv, "--timeout", "3s")
    assert not scene.get("Job", "drain")
