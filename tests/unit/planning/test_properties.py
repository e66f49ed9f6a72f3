"""What holds for any cluster. Each seed is one generated cluster and one question about it."""

import random

import pytest

from release_gc.model import kinds
from release_gc.model.plan import CLASSES
from tests.harness import objects as o
from tests.unit.planning.world import (
    AFTER,
    BEFORE,
    BUILT_IN,
    DURING,
    GROUP,
    KUBERNETES,
    NS,
    START,
    World,
    custom,
    lease,
)

SEEDS = range(30)
NAMES = ["a", "b", "c", "d"]  # few, so that they collide


def any_object(rng, ns=None, names=NAMES, **meta):
    name, other, home = rng.choice(names), rng.choice(names), ns or NS
    used = {rng.choice(["config_maps", "secrets", "claims"]): [other]}
    pod = o.pod_spec(image=f"op-{rng.choice(names)}", args=[f"--use={other}"], account=rng.choice(names), **used)
    return rng.choice(
        [
            o.config_map(name, ns, **meta),
            o.secret(name, ns, **meta),
            o.service(name, ns, **meta),
            o.claim(name, ns, **meta),
            o.service_account(name, ns, **meta),
            o.deployment(name, ns, pod=pod, **meta),
            o.stateful_set(name, ns, pod=pod, **meta),
            o.pod(name, ns, pod=pod, **meta),
            custom("Widget", name, ns, spec={"secret": other}, **meta),
            o.webhook(name, f"{home}/{other}", **meta),
            rng.choice(o.role(name, f"{home}/{other}", o.rule(GROUP, "widgets"), ns=ns, **meta)),
            rng.choice(o.cluster_role(name, f"{home}/{other}", o.rule(GROUP, "widgets"), **meta)),
            lease(name, ns, holder=f"{other}-6c7598cd96-zqwp2", **meta),
        ]
    )


def generate(seed):
    rng, world = random.Random(seed), World()
    world.add(o.namespace(NS), o.namespace("other"), by="helm", at=START)
    for name, ns in [("shop", NS), ("store", rng.choice([NS, "other"]))]:
        annotations = [None, o.KEEP, o.hook(), o.hook()]
        revisions = [[any_object(rng, annotations=rng.choice(annotations)) for _ in range(5)] for _ in range(2)]
        status = rng.choice(["uninstalled", "deployed"] + ["uninstalled"] * 3 * (name == "shop"))
        world.release(name, *revisions, ns=ns, status=status, crds=[o.crd("Widget", GROUP)], history=rng.random() < 0.9)
    for _ in range(rng.randrange(12)):
        ns = rng.choice([NS, NS, "other"])
        owners = [body for body in world.bodies if body["metadata"].get("namespace", ns) == ns]
        body = any_object(rng, ns, owner=rng.choice(owners) if rng.random() < 0.5 else None)
        by = rng.choice(["kubectl-create", KUBERNETES, f"op-{rng.choice(NAMES)}"])
        world.add_if_new(body, by=by, at=rng.choice([DURING] * 6 + [BEFORE, AFTER]))
    names = rng.choice([["shop"], []])
    include = ",".join(name for name in CLASSES if rng.random() < 0.6)
    return rng, world, lambda: world.plan(*names, include=include)


def taken_along(world, removed):
    """Kubernetes' own cascade, worked out from the objects and not from the plan."""
    live = [world.reduce(body) for body in world.bodies]
    gone = {obj.uid for obj in removed}
    namespaces = {obj.name for obj in removed if obj.kind == kinds.NAMESPACE}
    has_crd = any(obj.kind == kinds.CRD for obj in removed)
    gone |= {obj.uid for obj in live if obj.namespace in namespaces or (has_crd and obj.kind.is_custom)}
    while more := {obj.uid for obj in live if obj.owners and all(each.uid in gone for each in obj.owners)} - gone:
        gone |= more
    return gone


def test_the_generated_clusters_have_both_removals_and_holds():
    verdicts = [generate(seed)[2]() for seed in SEEDS]
    assert sum(bool(each.removed and each.held) for each in verdicts) > len(SEEDS) / 2


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_stays_is_in_a_cascade_or_loses_what_it_uses(seed):
    _, world, plan = generate(seed)
    removed = [item.obj for item in plan().plan.removals]
    assert taken_along(world, removed) == {obj.uid for obj in removed}


@pytest.mark.parametrize("seed", SEEDS)
def test_an_unrelated_object_or_release_adds_no_removal(seed):
    rng, world, plan = generate(seed)
    before = plan().removed
    strangers = ["x", "y"]
    world.release("unrelated", [any_object(rng, names=strangers) for _ in range(3)], ns="other", status="deployed")
    for ns in (NS, "other"):
        body = any_object(rng, ns, strangers)
        if body["kind"] not in (
            "Lease",
            "ValidatingWebhookConfiguration",
        ):  # dead ones are leftovers in their own right
            world.add_if_new(body)
    assert plan().removed <= before


@pytest.mark.parametrize("seed", SEEDS)
def test_a_failed_list_adds_no_removal(seed):
    rng, world, plan = generate(seed)
    before = plan().removed
    for kind in rng.sample(sorted(BUILT_IN), 4):
        world.hidden = {(kind, rng.choice(["", NS, "other"])): False}
        assert plan().removed <= before, world.hidden


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_input_does_not_matter(seed):
    rng, world, plan = generate(seed)
    before = plan().plan
    rng.shuffle(world.bodies)
    world.releases = dict(reversed(world.releases.items()))
    assert plan().plan == before
