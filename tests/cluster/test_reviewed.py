"""--plan: nothing goes that the file does not list, and the file alone makes nothing go."""

import json

import pytest

from release_gc.report.plan_file import _checksum
from tests.harness import objects
from tests.harness.releases import history

pytestmark = pytest.mark.one_helm


def hook(name):
    return objects.secret(name, annotations=objects.hook())


def save(scene, *argv):
    return scene.run(*argv, "--dry-run", "-o", "json").json


def forged(document):
    return json.dumps({**document, "checksum": _checksum(document)})


def test_a_plan_is_judged_again_and_a_forged_one_gains_nothing(scene):
    scene.install("shop", [hook(name) for name in ("idle", "mounted", "remade", "owner")])
    scene.uninstall("shop", "--keep-history")
    plan = save(scene, "shop")
    victim = scene.create(objects.secret("precious"))["metadata"]
    plan["items"].append({**plan["items"][0], "name": victim["name"], "uid": victim["uid"]})
    scene.delete("Secret", "remade")
    scene.create(hook("remade"), by="helm")
    scene.create(objects.deployment("reports", pod=objects.pod_spec(secrets=["mounted"])),
                 objects.config_map("unlisted", owner=scene.get("Secret", "owner")))

    elsewhere = {**plan, "plan": {**plan["plan"], "cluster": {"server": scene.plane.server, "uid": "another"}}}
    for text, says in ((json.dumps(plan), "edited"), (forged(elsewhere), "another cluster")):
        assert says in scene.run("--plan", "-", "--yes", stdin=text, status=1).stderr
    assert not scene.requests(writes_only=True)

    result = scene.gc("--plan", "-", "--yes", "-o", "json", stdin=forged(plan), removes=["Secret/idle"], status=1)
    stays = {failure["what"].rpartition("/")[2]: failure["why"] for failure in result.json["failures"]}
    assert stays.keys() == {"mounted", "owner", "precious"}
    assert "reports" in stays["mounted"] and "unlisted" in stays["owner"] and "nothing shows" in stays["precious"]


def test_helm_deletes_nothing_that_a_saved_uninstall_does_not_list(scene):
    templates = [objects.config_map("settings"), hook("seed")]
    scene.install("shop", templates)
    plan = json.dumps(save(scene, "shop", "--uninstall"))
    scene.create(objects.secret("unlisted", owner=scene.get("ConfigMap", "settings")))
    assert "unlisted" in scene.gc("--plan", "-", "--yes", stdin=plan, status=1).stderr
    scene.delete("Secret", "unlisted")

    scene.install("shop", templates)
    assert "upgraded after" in scene.run("--plan", "-", "--yes", "--best-effort", stdin=plan, status=1).stderr
    assert not scene.requests(writes_only=True)

    plan = json.dumps(save(scene, "shop", "--uninstall"))
    scene.gc("--plan", "-", "--yes", stdin=plan, removes=["ConfigMap/settings", "Secret/seed", history("shop")])
    assert "Nothing to remove" in scene.run("--plan", "-", "--yes", stdin=plan).stdout


def test_a_user_who_is_confined_to_a_namespace_can_ask_save_and_carry_out(scene):
    scene.install("shop", [hook("seed")])
    scene.uninstall("shop", "--keep-history")
    scene.create(objects.service_account("tenant"), *objects.role("all", f"{scene.ns}/tenant", objects.rule("*", "*")))
    env = scene.as_account("tenant")
    command = scene.run("--why", "secret/seed", "-o", "json", env=env).json["why"]["command"]
    plan = scene.run(*command.split()[2:], "--dry-run", "-o", "json", env=env)
    assert plan.json["plan"]["cluster"] == {"server": scene.plane.server, "uid": None}
    scene.gc("--plan", "-", "--yes", stdin=plan.stdout, env=env, removes=["Secret/seed"])
