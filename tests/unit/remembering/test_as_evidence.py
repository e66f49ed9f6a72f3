"""A memory gives the verdicts that the history would, and a stale or a forged one gives no more."""

from random import Random

import pytest

from release_gc.helm.memory import BadMemory
from tests.harness import objects
from tests.harness.objects import KEEP, config_map, deployment, hook, pod_spec, rule, secret, stateful_set
from tests.unit.fuzzing import fuzz, misshapen
from tests.unit.planning.world import AFTER, GROUP, KUBERNETES, NOW, custom, lease
from tests.unit.remembering.nights import SHOP, Nights, packed, unpacked

MEMORY = "ConfigMap/release-gc/apps.shop"
DB = {"app": "db"}
BYSTANDERS = {"Secret/wildcard", "Deployment/neighbour", "ConfigMap/notes", "PersistentVolumeClaim/data-db-2-0",
              "Lease/kube-system/theirs", "Secret/sessions-2-auth"}


def annotated(workload, **annotations):
    workload["spec"]["template"]["metadata"]["annotations"] = annotations
    return workload


def shop(random=None):
    """A release with a leftover for each rule, or with a random part of its manifest."""
    script = {"containers": [{"image": "base", "command": ["sh", "-c", "set -e\nexec patroni --password hunter2"]}]}
    database = annotated(stateful_set("db", pod=pod_spec(account="db", secrets=["login"], **script)), key="unseal")
    web = deployment("web", pod=pod_spec(image="issuer", account="db", args=["--ca=web-ca", "--tls=wildcard"]))
    manifest = [
        database, web, objects.service("gate"), config_map("kept", annotations=KEEP),
        *(secret(name, annotations=hook()) for name in ("login", "unseal", "unrelated")),
        *objects.role("db", "apps/db", rule("", "configmaps"), rule(GROUP, "caches")),
        custom("Cache", "sessions", spec={"secretName": "sessions-auth", "volumeName": "sessions-scratch",
                                          "portName": "sessions-port"}),
    ]
    nights = Nights()
    chosen = [each for each in manifest if not random or random.random() < 0.8]
    nights.install([*chosen, config_map("old", annotations=hook())], chosen, crds=[objects.crd("Cache", GROUP)])
    claims = [objects.claim(f"data-{name}-0", labels={"app": name}) for name in ("db", "db-2")]
    nights.add(*claims, by=KUBERNETES)
    nights.add(config_map("db-config", labels=DB), by="Patroni")
    asked = [secret(f"sessions-{name}", labels={"cache": "sessions"}) for name in ("auth", "port")]
    nights.add(secret("web-ca"), *asked, objects.webhook("gate", "apps/gate"),
               lease("lock", "kube-system", holder="web-6d4cf56db6-x7k2p_1"), by="issuer")
    nights.add(secret("wildcard"), deployment("neighbour"), config_map("notes", labels=DB),
               lease("theirs", "kube-system", holder="neighbour-6d4cf56db6-x7k2p"),
               secret("sessions-2-auth", labels={"cache": "sessions-2"}))
    return nights


def verdicts(nights, include):
    plan = nights.plan("shop", include=include)
    return {label: sorted({hold.rule.name for hold in item.holds}) for label, item in plan.items.items()
            if item.evidence[0].rule not in ("history", "memory")}


def test_the_memory_explains_a_leftover_of_each_kind():
    nights = shop()
    nights.remember()
    nights.uninstall()
    assert nights.plan("shop", include="kept,data,crds").removed == {
        "ConfigMap/old", "ConfigMap/kept", "ConfigMap/db-config", "CRD/caches.shop.test", "Lease/kube-system/lock",
        "PersistentVolumeClaim/data-db-0", "Secret/login", "Secret/unseal", "Secret/unrelated", "Secret/web-ca",
        "Secret/sessions-auth", "ValidatingWebhookConfiguration/gate"}


@pytest.mark.parametrize("seed", range(12))
def test_it_gives_the_verdicts_that_the_history_would(seed):
    remembered, kept = (shop(Random(seed) if seed else None) for _ in range(2))
    remembered.remember()
    remembered.uninstall()
    kept.uninstall(keep_history=True)
    for include in ("", "kept,data,crds,likely"):
        assert verdicts(remembered, include) == verdicts(kept, include)


def test_the_memory_goes_last_and_only_when_nothing_is_left():
    nights = Nights()
    nights.install([config_map("kept", annotations=KEEP)])
    nights.remember()
    nights.recall()
    assert MEMORY not in nights.plan("shop", include="kept,history").items
    nights.uninstall()
    assert not nights.plan("shop").removed
    assert nights.plan("shop", include="kept").removed == {"ConfigMap/kept", MEMORY}


@pytest.mark.parametrize(("label", "manager"), [
    ("Secret/web-ca", "issuer"), ("Secret/sessions-auth", "issuer"), ("Secret/unrelated", "helm"),
    ("PersistentVolumeClaim/data-db-0", KUBERNETES), ("CRD/caches.shop.test", "helm")])
def test_an_object_that_was_made_again_is_not_the_one_that_was_remembered(label, manager):
    nights = shop()
    nights.remember()
    nights.uninstall()
    body = nights.get(label)
    nights.drop(label)
    nights.add(body, by=manager, at=AFTER)
    removed = nights.plan("shop", include="data,crds").removed
    assert label not in removed and "ConfigMap/old" in removed


def test_an_earlier_installations_memory_says_nothing_of_this_one():
    nights = shop()
    nights.remember()
    nights.uninstall()
    nights.reinstall([config_map("new")], at=AFTER)
    assert not nights.plan("shop", include="data").removed


def test_a_secret_that_is_newer_than_the_memory_may_be_the_key_to_its_claims():
    nights = Nights()
    nights.install([stateful_set("db"), secret("known", annotations=KEEP)])
    nights.add(objects.claim("data-db-0", labels=DB), by=KUBERNETES)
    nights.remember()
    marks = objects.helm_marks("shop", "apps")
    key = secret("key", labels=marks["labels"], annotations={**marks["annotations"], **KEEP})
    nights.add(key, by="helm", at=NOW + 1)
    nights.uninstall()
    assert nights.plan("shop", include="kept").removed == {"Secret/known"}
    assert "Secret/key" in nights.plan("shop", include="kept,data").removed


def test_a_damaged_memory_crashes_no_rule_and_reaches_no_bystander():
    nights = shop()
    nights.remember()
    nights.uninstall()
    stored = nights.config_maps[SHOP]

    def plan(fields):
        nights.config_maps[SHOP] = packed(stored, fields)
        nights.recall()
        assert not nights.plan("shop", include="kept,data,crds,likely").removed & BYSTANDERS

    fuzz(lambda random: misshapen(random, unpacked(stored), 0.01), plan, BadMemory)
