"""What stops an uninstall, and what changes while it runs."""

import pytest

from release_gc.commands import context
from tests.harness.objects import KEEP, config_map, deployment, helm_marks, hook, pod_spec, service
from tests.unit.executing.stage import custom
from tests.unit.executing.test_order import RECORD, SEED

FINALIZER = "shop.test/cleanup"
WORKER = deployment("worker", annotations=hook())


def uninstall(stage, *flags, **options):
    consent = () if "answers" in options else ("--yes",)
    return stage.run("op", "--uninstall", *consent, "--timeout", "5s", *flags, **options)


def give_to_heir(stage):
    stage.helm.upgrade("heir", [config_map("shared")], "apps", takes_ownership=True)


def test_without_consent_helm_is_not_called(stage):
    stage.install("op", [config_map("settings")])
    assert not stage.run("op", "--uninstall", status=2).writes and not stage.helm.commands


def test_an_object_that_is_now_another_releases_stops_helm_even_under_best_effort(stage):
    stage.install("op", [config_map("shared"), config_map("own")])
    give_to_heir(stage)
    refused = uninstall(stage, status=1)
    assert all(word in refused.err for word in ("shared", "heir", "--no-helm"))
    assert not uninstall(stage, "--include", "all", "--best-effort").writes
    assert uninstall(stage, "--no-helm").gone == {"ConfigMap/own", RECORD}


def test_an_object_that_changes_hands_during_the_question_stops_helm(stage):
    stage.install("op", [config_map("shared")])
    assert not uninstall(stage, answers=[lambda: give_to_heir(stage)], status=1).gone and not stage.helm.commands


@pytest.mark.parametrize("choice", [("--exclude", "configmap/spared"), ("--only", "configmap/own")], ids=lambda c: c[0])
def test_what_the_user_spares_stops_helm(stage, choice):
    stage.install("op", [config_map("spared"), config_map("own")])
    refused = uninstall(stage, *choice, status=1)
    assert "--no-helm" in refused.err and not refused.writes
    assert uninstall(stage, *choice, "--no-helm").gone - {RECORD} == {"ConfigMap/own"}


@pytest.mark.parametrize("best_effort", [False, True])
def test_an_uninstall_of_which_the_guards_hold_all_changes_nothing(stage, best_effort):
    stage.install("op", [config_map("mounted"), SEED])
    stage.add(deployment("reader", pod=pod_spec(config_maps=["mounted"])))
    ran = uninstall(stage, "--no-helm", *["--best-effort"] * best_effort, status=int(not best_effort))
    assert not ran.writes and "used by Deployment/reader" in ran.err


def test_it_goes_on_where_all_that_is_left_is_held_because_it_has_removed_the_rest(stage):
    stage.install("op", [config_map("mounted"), custom("Database", "db")])
    stage.add(deployment("reader", pod=pod_spec(config_maps=["mounted"])))
    assert uninstall(stage, "--no-helm").gone == {"Database/db", RECORD}


def test_in_a_stack_it_goes_on_where_only_a_later_release_holds_all(stage):
    stage.install("op", [config_map("mounted")])
    stage.install("shop", [deployment("reader", pod=pod_spec(config_maps=["mounted"]))])
    ran = stage.run("op", "shop", "--uninstall", "--no-helm", "--yes")
    assert ran.gone == {"ConfigMap/mounted", "Deployment/reader", RECORD, "Secret/sh.helm.release.v1.shop.v1"}


def test_with_helm_absent_the_manifest_goes_like_any_leftover(stage, monkeypatch):
    monkeypatch.setattr(context, "find_helm", lambda: None)
    stage.install("op", [deployment("op"), config_map("precious", annotations=KEEP), SEED])
    assert uninstall(stage).gone == {"Deployment/op", "ConfigMap/seed", RECORD} and not stage.helm.commands


def test_a_release_that_helm_already_uninstalled_loses_its_history(stage):
    stage.install("op", [config_map("settings"), SEED])
    stage.uninstall("op")
    assert uninstall(stage).gone == {"ConfigMap/seed", RECORD}
    assert "no trace" in uninstall(stage, status=1).err
    uninstall(stage, "--ignore-not-found")


def test_the_operator_stays_while_its_custom_resource_has_not_gone(stage):
    stage.install("op", [deployment("op"), custom("Database", "db", finalizers=[FINALIZER])])
    stuck = uninstall(stage, status=1)
    assert FINALIZER in stuck.err and not stuck.gone
    assert uninstall(stage, "--remove-finalizer", "shop.test/*").gone == {"Database/db", "Deployment/op", RECORD}


def test_best_effort_uninstalls_past_a_custom_resource_that_is_stuck(stage):
    stage.install("op", [deployment("op"), custom("Database", "db", finalizers=[FINALIZER])])
    ran = uninstall(stage, "--best-effort")
    assert ran.gone == {"Deployment/op"} and "--remove-finalizer" in ran.err
    assert uninstall(stage, "--remove-finalizer", "*").gone == {"Database/db", RECORD}


def test_a_failure_stops_the_stack_unless_best_effort(stage):
    stage.install("op", [config_map("stuck", annotations=hook(), finalizers=[FINALIZER])])
    stage.install("shop", [service("shop")])
    argv = ["op", "shop", "--uninstall", "--timeout", "2s", "--yes", "-o", "json"]
    assert not stage.run(*argv, status=1).gone
    ran = stage.run(*argv, "missing", "--best-effort")
    assert ran.gone == {"Service/shop", "Secret/sh.helm.release.v1.shop.v1"}
    assert sorted(each["what"].rpartition("/")[2] for each in ran.json["failures"]) == ["release missing", "stuck"]


def test_an_installation_that_was_not_the_one_shown_is_spared(stage):
    def install_again():
        stage.uninstall("op", keep_history=False)
        stage.install("op", [config_map("settings")])

    stage.install("op", [config_map("settings")])
    assert "meanwhile" in uninstall(stage, answers=[install_again], status=1).err
    assert stage.get("ConfigMap/settings") and not stage.helm.commands


def test_a_release_that_is_installed_again_behind_the_uninstall_is_spared(stage):
    chart = [config_map("settings"), SEED, WORKER]
    stage.install("op", chart)
    stage.when("DELETE", "Deployment/worker", lambda: stage.install("op", chart), after=True)
    uninstall(stage, status=None)
    assert all(map(stage.get, ("ConfigMap/settings", "ConfigMap/seed", "Deployment/worker")))
    assert stage.helm.history("op", "apps")[-1]["info"]["status"] == "deployed"


@pytest.mark.parametrize("moment", ["the question", "the first wave"])
def test_a_release_that_is_rolled_back_meanwhile_keeps_the_rest(stage, moment):
    """A rollback leaves the hooks untouched, so no precondition would notice."""
    stage.install("op", [SEED, WORKER])
    stage.uninstall("op")

    def roll_back():
        record = stage.helm.history("op", "apps")[0]
        stage.helm.record({**record, "version": 2, "info": {**record["info"], "deleted": ""}}, "deployed")

    stage.when("DELETE", "Deployment/worker", roll_back)
    answer = roll_back if moment == "the question" else "y"
    ran = stage.run("op", "--include", "history", answers=[answer], status=None)
    assert ran.gone == (set() if moment == "the question" else {"Deployment/worker"})
    assert "ConfigMap/apps/seed" in ran.err


def test_an_object_that_another_release_marks_between_two_waves_stays(stage):
    stage.install("op", [SEED, WORKER])
    stage.install("other", [])
    stage.uninstall("op")
    stage.when(
        "DELETE",
        "Deployment/worker",
        lambda: stage.edit("ConfigMap/seed", "helm", metadata=helm_marks("other", "apps")),
    )
    assert stage.run("op", "--yes").gone == {"Deployment/worker"}
