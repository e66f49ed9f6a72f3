"""--plan from end to end: each look of the run is bound by the file."""

import pytest

from tests.harness.objects import config_map, hook, secret

SEED = secret("seed", annotations=hook())


@pytest.fixture
def save(stage, tmp_path):
    def save(*argv):
        (tmp_path / "plan.json").write_text(stage.run(*argv, "--dry-run", "-o", "json").out)
        return tmp_path / "plan.json"
    stage.install("shop", [SEED])
    stage.uninstall("shop")
    return save


def test_a_leftover_that_only_a_later_look_finds_stays(stage, save):
    plan = save("-A")
    stage.when("DELETE", "Secret/seed", lambda: stage.add(secret("late", annotations=hook()), by="helm"))
    stage.install("other", [config_map("new", annotations=hook())])
    stage.uninstall("other")
    assert stage.run("--plan", plan, "--yes").gone == {"Secret/seed"} and stage.get("Secret/late")


def test_a_dry_run_says_that_the_plan_is_stale_and_writes_nothing(stage, save):
    plan = save("shop")
    assert not stage.run("--plan", plan, "--dry-run").writes
    stage.add(config_map("unlisted", owner=stage.get("Secret/seed")))
    ran = stage.run("--plan", plan, "--dry-run", status=1)
    assert "Secret/apps/seed: the saved plan lists it, but it stays" in ran.err and not ran.writes


def test_a_plan_still_needs_consent_and_its_own_cluster(stage, save):
    plan = save("shop")
    assert not stage.run("--plan", plan, status=2).writes
    stage.new_cluster("https://production.test")
    stage.meta("Namespace/kube-system")["uid"] = "another"
    assert "another cluster" in stage.run("--plan", plan, "--yes", status=1).err


def test_a_release_that_was_upgraded_since_is_not_uninstalled(stage, save):
    stage.install("web", [config_map("settings")])
    plan = save("web", "--uninstall")
    stage.install("web", [config_map("settings")])
    assert not stage.run("--plan", plan, "--yes", status=1).writes


def test_the_patterns_of_a_file_travel_with_the_plan(stage, save, tmp_path):
    (tmp_path / "accepted").write_text("secret/seed\ncertificates/*\n")
    plan = save("shop", "--exclude-from", tmp_path / "accepted")
    (tmp_path / "accepted").unlink()
    ran = stage.run("--plan", plan, "--yes")
    assert not ran.gone and "--exclude secret/seed" in ran.out


def test_the_report_of_a_finished_run_is_no_plan(stage, save, tmp_path):
    (tmp_path / "report.json").write_text(stage.run("shop", "--yes", "-o", "json").out)
    assert "--dry-run -o json" in stage.run("--plan", tmp_path / "report.json", "--yes", status=1).err
