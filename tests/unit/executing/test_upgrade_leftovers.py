"""What the target declares and a departed release left changes hands. Nothing else that exists does."""

import pytest

from tests.harness.objects import KEEP, claim, config_map, deployment, helm_marks, hook, secret
from tests.unit.executing.scaling import marked
from tests.unit.executing.stage import custom
from tests.unit.executing.test_upgrade_gate import CLAIM, changes, upgrade

KEPT = claim("pgdata", annotations=KEEP)


def release_of(stage, name):
    return stage.meta(name)["annotations"].get("meta.helm.sh/release-name")


@pytest.mark.parametrize("keep_history", [True, False])
def test_a_first_install_takes_what_a_departed_release_kept(stage, keep_history):
    stage.install(
        "old", [KEPT, custom("Database", "db", annotations=KEEP, spec={"size": 1}), secret("more", annotations=KEEP)]
    )
    stage.uninstall("old", keep_history=keep_history)
    target = [claim("pgdata"), custom("Database", "db", spec={"size": 2})]
    assert "left by release apps/old; it keeps its UID" in upgrade(stage, target, "--dry-run").out
    ran = upgrade(stage, target, "-o", "json")
    assert not ran.gone and changes(ran) == dict.fromkeys((CLAIM, "Database/db"), ("take over", "done"))
    assert [release_of(stage, name) for name in (CLAIM, "Database/db", "Secret/more")] == ["web", "web", "old"]
    assert not marked(stage) and not stage.run("web", "--check").gone


def test_a_departed_releases_hook_changes_hands_too(stage):
    stage.install("old", [secret("login", annotations=hook())])
    stage.uninstall("old")
    assert not upgrade(stage, [secret("login")]).gone
    assert stage.meta("Secret/login")["annotations"] == helm_marks("web", "apps")["annotations"]


@pytest.mark.parametrize("flags", [(), ("--", "--take-ownership")], ids=["plain", "take-ownership"])
@pytest.mark.parametrize("life", ["installed", "dropped by an installed one", "running with no history"])
def test_the_objects_of_a_release_that_may_live_never_change_hands(stage, life, flags):
    stage.install("old", [KEPT, deployment("old")])
    if life == "dropped by an installed one":
        stage.install("old", [deployment("old")])
    if life == "running with no history":
        stage.delete("Secret/sh.helm.release.v1.old.v1")
    ran = upgrade(stage, [KEPT], *flags, status=1)
    assert not ran.writes and "apps/old" in ran.err


@pytest.mark.parametrize("why", ["a stranger's", "forged marks", "excluded", "owned now"])
def test_what_is_not_surely_left_over_stops_the_upgrade(stage, why):
    stage.install("old", [config_map("state", annotations=KEEP)] if why in ("excluded", "owned now") else [])
    stage.uninstall("old")
    if why == "owned now":
        stage.edit("ConfigMap/state", **config_map("state", owner=stage.add(deployment("theirs"))))
    elif why != "excluded":
        stage.add(config_map("state", **(helm_marks("old", "apps") if why == "forged marks" else {})))
    ran = upgrade(stage, [config_map("state")], *(["--exclude", "configmap/state"] * (why == "excluded")), status=1)
    assert not ran.writes and "ConfigMap/apps/state" in ran.err


def test_a_leftover_that_another_release_takes_meanwhile_is_left_to_it(stage):
    stage.install("old", [KEPT])
    stage.uninstall("old")
    stage.when("PATCH", CLAIM, lambda: stage.edit(CLAIM, by="helm", metadata=helm_marks("quick", "apps")))
    assert "apps/quick's meanwhile" in upgrade(stage, [KEPT], status=1).err
    assert release_of(stage, CLAIM) == "quick"


def test_helms_own_flag_still_takes_an_object_of_no_release(stage):
    stage.add(config_map("state"))
    upgrade(stage, [config_map("state")], "--", "--take-ownership")
    assert release_of(stage, "ConfigMap/state") == "web"


def test_an_install_that_would_uninstall_after_a_failure_takes_only_what_its_chart_keeps(stage):
    stage.install("old", [KEPT])
    stage.uninstall("old")
    assert not upgrade(stage, [claim("pgdata")], "--", "--atomic", status=1).writes
    upgrade(stage, [KEPT], "--", "--atomic")


def test_after_a_failure_a_leftover_is_the_old_releases_again_unless_a_revision_declares_it(stage):
    stage.install("old", [KEPT])
    stage.uninstall("old")
    stage.refuse("POST", "Secret/sh.helm.release.v1.web.v1")
    assert not upgrade(stage, [KEPT], status=1).gone and release_of(stage, CLAIM) == "old"
    stage.helm.failure = "the smoke test failed"
    ran = upgrade(stage, [KEPT], status=1)
    assert not ran.gone and release_of(stage, CLAIM) == "web" and "Done: take over" in ran.err
