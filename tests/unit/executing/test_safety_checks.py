"""Cases in which one check alone stands between a plan and a wrong write. `make mutate` asks for each."""

import pytest

from release_gc.helm.program import HelmResult
from tests.harness.objects import claim, config_map, deployment, hook, job, pod_spec

SEED, RECORD = "ConfigMap/seed", "Secret/sh.helm.release.v1.shop.v1"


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


def test_an_edit_just_before_the_delete_is_judged_again(left):
    left.when("DELETE", SEED, lambda: left.edit(SEED, data={"now": "theirs"}))
    assert not left.run("shop", "--yes").gone


def test_a_slow_backup_is_followed_by_a_fresh_look(left):
    left.when("GET", SEED, lambda: (left.server.sleep(5), use_the_seed(left)))
    assert not left.run("shop", "--yes").gone


def test_an_install_that_begins_during_the_backup_is_seen(left):
    again = {**left.helm.history("shop", "apps")[-1], "version": 2}
    left.when("GET", SEED, lambda: left.helm.record(again, "pending-install"))
    assert not left.run("shop", "--yes", status=None).gone


def test_a_delete_hook_that_fails_is_not_gone_past(stage, monkeypatch):
    stage.install("shop", [config_map("settings"), job("veto", annotations=hook("pre-delete"))])
    run, refusal = stage.helm.run, HelmResult(False, "", "Error: job veto failed: BackoffLimitExceeded", 0)
    monkeypatch.setattr(stage.helm, "run", lambda argv, **_: run(argv) if "--no-hooks" in argv else refusal)
    ran = stage.run("shop", "--uninstall", "--yes", status=1)
    assert "may be a veto" in ran.err and not ran.gone


def test_a_record_that_was_replaced_is_not_marked_as_uninstalled(stage):
    stage.install("shop", [config_map("settings")])
    stage.when("GET", RECORD, lambda: stage.backed_up() and stage.meta(RECORD).update(uid="another"), times=-1)
    ran = stage.run("shop", "--uninstall", "--no-helm", "--yes", status=1)
    assert "installed again meanwhile" in ran.err and stage.meta(RECORD)["labels"]["status"] == "deployed"


def test_a_name_does_not_become_a_pattern_once_its_object_has_gone(stage):
    stage.install("shop", [deployment(name, annotations=hook()) for name in ("view[prod]", "viewp")])
    stage.uninstall("shop")
    assert stage.run("shop", "--yes", "--only", "deployment/view[prod]").gone == {"Deployment/view[prod]"}
