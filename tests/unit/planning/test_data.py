"""While a claim stays, so does its key."""

import pytest

from tests.harness.objects import claim, config_map, deployment, hook, pod, pod_spec, secret, stateful_set
from tests.unit.planning.world import ALL, KUBERNETES, instance

KEY, SEED = secret("key", annotations=hook()), config_map("seed", annotations=hook())
CLAIM = "PersistentVolumeClaim/data-db-0"


def test_a_key_that_the_workload_wrote_stays_with_its_data(world):
    database = stateful_set("db", pod=pod_spec(image="vault"))
    world.release("db", [database, deployment("issuer", pod=pod_spec(image="issuer", args=["--a=ca", "--b=unseal"]))])
    world.add(claim("data-db-0", labels={"app": "db"}), by=KUBERNETES)
    world.add(secret("unseal"), by="vault")
    world.add(secret("ca"), by="issuer")
    assert world.plan("db").removed == {"Secret/ca"}
    assert world.plan("db", include="data").removed == {"Secret/ca", "Secret/unseal", CLAIM}
    assert world.plan("db", include="data", exclude=[CLAIM]).removed == {"Secret/ca"}


def test_a_claim_that_the_user_brought_keeps_its_key_whatever_is_included(world):
    world.release("db", [deployment("db", pod=pod_spec(secrets=["key"], claims=["brought"])), KEY])
    world.add(claim("brought"))
    assert world.plan("db", include=ALL).held == {"Secret/key": {"in-use"}}


def test_with_no_manifest_every_secret_beside_an_unused_claim_is_data(world):
    world.release("db", [KEY, SEED], history=False)
    world.add(claim("data-db-0"), by=KUBERNETES)
    verdicts = world.plan()
    assert verdicts.removed == {"ConfigMap/seed"} and verdicts.items["Secret/key"].loses_data
    assert world.plan(include="data").removed == {"ConfigMap/seed"}  # the claim is only likely, and so it stays
    assert world.plan(include="data,likely").removed == {"ConfigMap/seed", "Secret/key", CLAIM}


def test_excluding_a_claim_that_is_no_leftover_keeps_the_secrets_beside_it(world):
    world.release("db", [KEY], history=False)
    world.add(claim("brought"))
    assert world.plan().held == {"Secret/key": {"data"}}
    assert world.plan(include="data").removed == {"Secret/key"}
    assert world.plan(include="data", exclude=["persistentvolumeclaim/brought"]).removed == set()


@pytest.mark.parametrize(
    "explain",
    [
        lambda world: world.add(stateful_set("db")),
        lambda world: world.add(pod("user", pod=pod_spec(claims=["data-db-0"]))),
        lambda world: world.release("db", [stateful_set("db")]),
    ],
    ids=["a StatefulSet", "a Pod", "a manifest"],
)
def test_a_claim_whose_workload_is_known_holds_no_other_secret(world, explain):
    world.release("shop", [secret("key", annotations=hook(), labels=instance("shop"))], history=False)
    world.add(claim("data-db-0", labels={"app": "db"}), by=KUBERNETES)
    explain(world)
    assert world.plan().removed == {"Secret/key"}
