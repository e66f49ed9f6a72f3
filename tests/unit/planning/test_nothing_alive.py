"""With no history, much that is alive looks departed. Each scene also has a leftover that has to go."""

import pytest

from tests.harness.objects import (
    KEEP,
    claim,
    cluster_role,
    config_map,
    crd,
    deployment,
    hook,
    namespace,
    pod_spec,
    rule,
    secret,
    service,
    stateful_set,
    webhook,
)
from tests.unit.planning.world import ALL, EVERYTHING, GROUP, KUBERNETES, NS, START, instance, lease

OURS = {"labels": instance("shop")}
GRANT = cluster_role("shop", f"{NS}/shop", rule(GROUP, "widgets"))


def application():
    database = stateful_set("db", pod=pod_spec(image="postgres", account="shop", secrets=["key"]), **OURS)
    hooks = [secret("key", annotations=hook(), **OURS), config_map("seed", annotations=hook())]
    return [database, service("db", **OURS), config_map("state", annotations=KEEP), *hooks, *GRANT]


def at_run_time(world):
    world.add(claim("data-db-0", **OURS), claim("data-db-3", **OURS), by=KUBERNETES)
    world.add(lease("shop-lock", holder=""), secret("shop-ca"), webhook("shop", f"{NS}/db"), by="postgres")


def in_sql_storage(world):
    world.release("shop", application(), crds=[crd("Widget", GROUP)], status="deployed", history=False)
    at_run_time(world)


def with_records_elsewhere(world):
    world.release("shop", application(), crds=[crd("Widget", GROUP)], status="deployed", stored_in="default")
    at_run_time(world)


def rendered_by_argo_cd(world):
    world.add(*application(), crd("Widget", GROUP), by="argocd-controller", at=START)
    at_run_time(world)


def moved_off_helm(world):
    world.release(
        "shop", [crd("Widget", GROUP, annotations=KEEP), secret("key", annotations=hook(), **OURS)], history=False
    )
    world.add(*application()[:2], *GRANT, by="kubectl-client-side-apply")
    at_run_time(world)


def shared_between_teams(world):
    world.add(deployment("reports", replicas=0, pod=pod_spec(image="reports")), secret("by-hand"))
    world.add(secret("session-key"), config_map("cursor"), lease("reports", holder=""), by="a-library-of-theirs")
    world.add(claim("data-cache-0"), by=KUBERNETES)


def beside_terraform(world):
    for manager in ("Terraform", "HashiCorp", "terraform-provider-kubernetes_v2"):
        name = f"shop-{len(manager)}"
        world.add(secret(name, **OURS), claim(f"data-{name}-0", **OURS), config_map(name, "other", **OURS), by=manager)


SCENES = [
    in_sql_storage,
    with_records_elsewhere,
    rendered_by_argo_cd,
    moved_off_helm,
    shared_between_teams,
    beside_terraform,
]


@pytest.fixture(params=SCENES)
def scene(world, request):
    world.drop(f"Namespace/{NS}")
    world.add(namespace(NS), by="helm", at=START)
    world.release(
        "gone",
        [config_map("left", annotations=hook(), labels=instance("gone"))],
        ns="other",
        history=False,
        at=START + 900,
    )
    request.param(world)
    return world


@pytest.mark.parametrize("include", [ALL, EVERYTHING])
def test_a_sweep_takes_only_the_leftover(scene, include):
    assert scene.plan(ns="", include=include).removed == {"ConfigMap/other/left"}
    assert scene.plan(include=include).removed == set()


def test_its_name_takes_nothing(scene):
    assert scene.plan("shop", include=ALL).removed == set()


def test_a_release_that_runs_without_a_history_goes_only_by_name(world):
    in_sql_storage(world)
    assert "StatefulSet/apps/db runs" in world.plan().plan.unjudged[0]
    chosen = world.plan("shop", include=EVERYTHING).items["StatefulSet/db"]
    assert chosen.goes and "may be alive" in chosen.doubt
    assert "StatefulSet/db" in world.plan("shop", uninstall=True).removed


def test_nothing_of_a_release_that_may_be_alive_is_noted(world):
    in_sql_storage(world)
    assert not any(item.note for item in world.plan("shop").items.values())


def test_an_uninstall_does_not_take_what_another_deployer_runs_under_the_name(world):
    moved_off_helm(world)
    world.release("shop", [config_map("seed", annotations=hook(), **OURS)], history=False)
    assert world.plan("shop", uninstall=True, include=ALL).removed == set()
