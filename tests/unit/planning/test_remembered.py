"""A memory is read like a history, and goes by itself once it has nothing left to tell."""

from dataclasses import replace

import pytest

from release_gc.helm.manifests import Document
from release_gc.model import kinds
from release_gc.model.objects import ReleaseId
from tests.harness.objects import KEEP, config_map, deployment, hook, pod_spec, secret, service, webhook
from tests.unit.planning.world import EVERYTHING, NS, instance, lease

MEMORY = f"ConfigMap/release-gc/{NS}.certs"
ISSUER = deployment("issuer", pod=pod_spec(image="issuer", args=["--ca=ca"]))
SEED = config_map("seed", annotations=hook())


def remembered(world, *bodies, **more):
    world.add(deployment("neighbour"))
    world.release("certs", [ISSUER, SEED, *bodies])
    world.add(secret("ca"), lease("lock", "default", holder="issuer-6c7598cd96-zqwp2"), by="issuer")
    world.remember("certs", **more)
    world.erase("certs")


def test_it_finds_what_the_history_would_and_then_goes(world):
    remembered(world)
    verdicts = world.plan("certs")
    assert verdicts.removed == {"ConfigMap/seed", "Secret/ca", "Lease/default/lock", MEMORY}
    assert verdicts.plan.removals[-1].obj.name == f"{NS}.certs"


def test_it_stays_while_anything_is_left_unless_its_class_is_included(world):
    remembered(world, config_map("state", annotations=KEEP))
    assert world.plan("certs").items[MEMORY].way_out == "--include history"
    assert MEMORY in world.plan("certs", include="history").removed


def test_it_stays_while_a_list_has_failed(world):
    remembered(world)
    world.hidden[kinds.LEASE, ""] = False
    assert world.plan("certs", include="history").removed == set()


def test_it_knows_what_the_operator_made(world):
    made = (Document(deployment("shard", NS)), Document(service("admission", NS)))
    remembered(world, made=made)
    world.add(lease("shard", "default", holder="shard-6c7598cd96-zqwp2"), webhook("admission", f"{NS}/admission"))
    assert {"Lease/default/shard", "ValidatingWebhookConfiguration/admission"} <= world.plan("certs").removed


def test_an_object_that_was_made_again_since_is_not_the_remembered_one(world):
    remembered(world, uids={(kinds.SECRET, NS, "ca"): "another", (kinds.CONFIG_MAP, NS, "seed"): "another"})
    verdicts = world.plan("certs")
    assert verdicts.held == {"ConfigMap/seed": {"likely"}} and "Secret/ca" not in verdicts.items


def test_a_release_that_was_installed_again_is_not_its_old_self(world):
    remembered(world)
    release = ReleaseId(NS, "certs")
    old = world.memories[release]
    world.memories[release] = replace(old, revisions=tuple(replace(each, first_deployed=1) for each in old.revisions))
    world.release("certs", [], first=2, status="deployed")
    assert "Secret/ca" not in world.plan("certs", include=EVERYTHING).items


@pytest.mark.parametrize("ns", [NS, ""])
def test_it_takes_nothing_while_another_deployer_runs_the_application(world, ns):
    remembered(world)
    world.add({**ISSUER, "metadata": {"name": "issuer", "labels": instance("certs")}}, by="argocd-controller")
    assert world.plan(*["certs"] * bool(ns), ns=ns, include="history").removed == set()
