"""Every cluster test trusts the harness, so here it judges kubectl, whose effect is known."""

import base64
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import objects, snapshot
from tests.harness.releases import history
from tests.harness.scene import Scene
from tests.harness.shell import REPOSITORY
from tests.harness.waiting import until


@pytest.mark.core
def test_helm_runs_a_hook_job_and_leaves_it(scene):
    scene.command = ["kubectl"]
    with scene.kubelet():
        scene.install("app", [objects.job("setup", annotations=objects.hook()), objects.deployment("web")])
    scene.uninstall("app", "--keep-history")
    scene.edit_revision("app", 1, lambda record: record["info"].update(description="edited"))

    assert scene.helm("history", "app", "-o", "json").json[0]["description"] == "edited"
    scene.gc("delete", "job", "setup", removes=["Job/setup", "Pod/setup-*"], keeps=[history("app")])


@pytest.mark.one_helm
def test_the_verdict_fails_on_too_much_and_too_little(scene):
    scene.command = ["kubectl"]
    owner = scene.create(objects.config_map("spare"), objects.config_map("owner"))
    scene.create(objects.secret("dependent", owner=owner), objects.secret("slow", finalizers=["tests.test/hold"]))

    with pytest.raises(AssertionError, match=r"left behind: ConfigMap/.*/spare"):
        scene.gc("version", removes=["ConfigMap/spare"])
    with pytest.raises(AssertionError, match=r"wrongly removed: ConfigMap/.*/spare"):
        scene.gc("delete", "configmap", "spare")
    with pytest.raises(AssertionError, match=r"wrongly removed: Secret/.*/slow"):
        scene.gc("delete", "secret", "slow", "--wait=false")
    with pytest.raises(AssertionError, match=r"wrongly removed: Secret/.*/dependent"):
        scene.gc("delete", "configmap", "owner", removes=["ConfigMap/owner"], keeps=["Secret/dependent"])
    with pytest.raises(LookupError):
        scene.gc("version", removes=["ConfigMap/misspelt"])


@pytest.mark.core
@pytest.mark.one_helm
def test_a_snapshot_shows_each_write_at_once(scene):
    def labels():
        return [meta.get("labels") for ref, meta in snapshot.take(scene.api).items() if ref.name == "watched"]

    assert labels() == []
    scene.create(objects.secret("watched", labels={"turn": "1"}))
    assert labels() == labels() == [{"turn": "1"}]
    scene.patch("Secret", "watched", {"metadata": {"labels": {"turn": "2"}}})
    assert labels() == [{"turn": "2"}]
    scene.delete("Secret", "watched")
    assert labels() == []


@pytest.mark.core
@pytest.mark.one_helm
def test_a_messy_scene_leaves_the_shared_plane_as_it_was(shared_planes, toolchain, tmp_path):
    with shared_planes.borrow(toolchain.kubernetes) as plane:
        before = snapshot.take(plane.api)
        scene = Scene(plane, toolchain, tmp_path)
        widget = scene.create(objects.crd("Widget", scene.group),
                              objects.resource(f"{scene.group}/v1", "Widget", "owner"))
        scene.create(objects.config_map("dependent", owner=widget))
        plane.resync_collector()
        with scene.expecting(removes=["Widget/owner", "ConfigMap/dependent"]):
            scene.delete("Widget", "owner")
        scene.create(
            objects.resource(f"{scene.group}/v1", "Widget", "stuck", finalizers=["tests.test/hold"]),
            objects.stateful_set("db"), objects.job("migrate"), objects.service("db"), objects.pod("alone"),
            objects.lease("lock", "kube-system", holder="db-0"), objects.autoscaler("db", target="db"),
            objects.claim("spare", scene.namespace("other")),
            objects.api_service(f"metrics.{scene.group}", f"{scene.ns}/gone"),
            objects.webhook("veto", f"{scene.ns}/gone", resources=["*"], operations=["DELETE", "UPDATE"]))
        scene.wait_for("PersistentVolumeClaim", "data-db-0")

    assert snapshot.take(plane.api).keys() == before.keys()


@pytest.mark.one_helm
def test_other_identities_are_accepted_and_audited(scene):
    scene.create(objects.service_account("reader"),
                 *objects.role("reader", f"{scene.ns}/reader", objects.rule("", "configmaps")))
    certificate, key = (base64.b64encode(pem).decode() for pem in scene.plane.client_certificate("holder"))
    holder = scene.kubeconfig(scene.plane.config({"client-certificate-data": certificate, "client-key-data": key}))
    start = scene.plane.audit_position()

    assert "Forbidden" in scene.kubectl("get", "secrets", env=scene.as_account("reader"), status=1).stderr
    scene.kubectl("get", "secrets", env=holder)
    users = {entry["user"]["username"] for entry in scene.plane.audit_entries(start)}
    assert users >= {"holder", f"system:serviceaccount:{scene.ns}:reader"}


@pytest.mark.one_helm
def test_a_question_on_the_terminal_can_be_answered(scene):
    scene.command = ["sh", "-c", 'printf "Go on? [y/N] "; read -r reply </dev/tty; exit "$reply"']
    with scene.terminal() as terminal:
        terminal.wait_for("[y/N]")
        assert terminal.answer("7") == 7


def test_a_killed_owner_leaves_no_server_and_no_folder():
    script = ("from tests.harness.control_plane import ControlPlane\n"
              "with ControlPlane() as plane:\n"
              "    print(plane.folder, *(server.pid for server in plane.servers.values()), flush=True)\n"
              "    input()")
    with subprocess.Popen([sys.executable, "-c", script], cwd=REPOSITORY, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        folder, *pids = owner.stdout.readline().split()
        assert len(pids) == 3 and all(map(is_running, pids))
        owner.send_signal(signal.SIGKILL)
        owner.wait()

    assert until(lambda: not any(map(is_running, pids)) and not Path(folder).exists(), "the clean-up", seconds=10)


def is_running(pid):
    try:
        os.kill(int(pid), 0)
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except ProcessLookupError:
        return False
    except FileNotFoundError:  # there is no /proc on macOS
        return True
