"""Cases in which one check alone stands between a plan and a wrong write. `make mutate` asks for each."""

import pytest

from tests.harness.objects import claim, config_map, deployment, hook, pod_spec

SEED = "ConfigMap/seed"


@pytest.fixture
def left(stage):
    stage.install("shop", [config_map("seed", annotations=hook())])
    stage.uninstall("shop")
    return stage


def use_the_seed(stage):
    stage.add(deployment("reader", pod=pod_spec(config_maps=["seed"])))


def add_data(stage):
    stage.add(claim("scratch", owner=stage.get(SEED)), by="steward")


def test_new_data_under_an_approved_object_is_asked_about(left):
    ran = left.run("shop", "--include", "data", status=2, answers=[lambda: add_data(left), "n"])
    assert "A second look found more" in ran.err and not ran.gone


def test_it_looks_again_after_a_second_question_too(left):
    left.run("shop", "--include", "data", answers=[lambda: add_data(left), lambda: use_the_seed(left)])
    assert left.get(SEED)


def test_only_the_named_finalizer_is_lifted(left):
    left.edit(SEED, metadata={"finalizers": ["shop.test/dead", "other.test/alive"]})
    left.run("shop", "--yes", "--remove-finalizer", "shop.test/dead", "--timeout", "5s", status=1)
    assert left.meta(SEED)["finalizers"] == ["other.test/alive"]
