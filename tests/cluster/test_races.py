"""What changes between the plan and a delete is judged again."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.harness.objects import config_map, deployment, helm_marks, hook, pod_spec, reference_to
from tests.harness.proxy import Proxy
from tests.harness.releases import history

pytestmark = pytest.mark.one_helm
CHART = [deployment("worker", replicas=0, annotations=hook()),
         *(config_map(name, annotations=hook()) for name in ("replaced", "adopted", "owned", "mounted", "plain"))]
EVERYTHING = ["Deployment/worker", "ConfigMap/replaced", "ConfigMap/adopted", "ConfigMap/owned", "ConfigMap/mounted",
              "ConfigMap/plain"]


@pytest.fixture
def leftovers(scene):
    """Two waves: a workload, and then the ConfigMaps."""
    scene.install("app", CHART)
    scene.uninstall("app", "--keep-history")


def replace(scene):
    scene.delete("ConfigMap", "replaced")
    scene.create(config_map("replaced"))


def adopt(scene):
    scene.patch("ConfigMap", "adopted", {"metadata": helm_marks("other", scene.ns)}, by="helm")


def give_an_owner(scene):
    owner = scene.create(config_map("owner"))
    scene.patch("ConfigMap", "owned", {"metadata": {"ownerReferences": [reference_to(owner)]}})


def mount(scene):
    scene.create(deployment("reader", replicas=0, pod=pod_spec(config_maps=["mounted"])))


def change_all_but_one(scene):
    for change in (replace, adopt, give_an_owner, mount):
        change(scene)


def config_maps(scene):
    return {each["metadata"]["name"] for each in scene.api.list("ConfigMap", scene.ns)} - {"kube-root-ca.crt", "owner"}


def run_through(scene, proxy, *argv, **options):
    return scene.run("app", "--yes", *argv, env=scene.kubeconfig(proxy.config(scene.ns)), **options)


def test_changes_while_the_question_waits_spare_their_objects(scene, leftovers):
    scene.install("other", [])
    with scene.terminal("app") as terminal:
        terminal.wait_for()
        change_all_but_one(scene)
        with scene.expecting(removes=["Deployment/worker", "ConfigMap/plain"]):
            assert terminal.answer("y") == 0, terminal.output
    assert f"ConfigMap/{scene.ns}/mounted was judged again and stays" in terminal.output


def test_changes_between_two_waves_spare_their_objects(scene, leftovers):
    scene.install("other", [])
    with Proxy(scene.plane) as proxy:
        proxy.on("DELETE", "/deployments/worker", lambda _: change_all_but_one(scene), times=1)
        run_through(scene, proxy)
    assert config_maps(scene) == {"replaced", "adopted", "owned", "mounted"}


def test_a_change_while_the_delete_is_on_its_way_fails_its_precondition(scene, leftovers):
    def touch(scene):
        scene.patch("ConfigMap", "plain", {"metadata": {"labels": {"seen": "yes"}}})

    scene.install("other", [])
    with Proxy(scene.plane) as proxy:
        for name, change in {"replaced": replace, "adopted": adopt, "owned": give_an_owner, "plain": touch}.items():
            proxy.on("DELETE", f"/configmaps/{name}", lambda _, change=change: change(scene), times=1)
        run_through(scene, proxy)
    assert len(proxy.faulted) == 4
    assert config_maps(scene) == {"replaced", "adopted", "owned"}


def test_a_release_that_comes_back_while_the_question_waits_keeps_everything(scene, leftovers):
    with scene.terminal("app", "--include", "history") as terminal:
        terminal.wait_for()
        scene.helm("rollback", "app", "1")  # it leaves the hooks untouched, so no precondition would notice
        with scene.expecting():
            terminal.answer("y")
    assert not scene.requests(writes_only=True)


def test_a_release_that_comes_back_between_two_waves_keeps_the_rest(scene, leftovers):
    with Proxy(scene.plane) as proxy, scene.expecting(removes=["Deployment/worker"]):
        proxy.on("DELETE", "/deployments/worker", lambda _: scene.helm("rollback", "app", "1"), times=1)
        result = run_through(scene, proxy, "--include", "history", status=None)
    assert f"ConfigMap/{scene.ns}/plain" in result.stderr


def test_uninstall_spares_an_installation_that_was_not_the_one_shown(scene):
    scene.install("app", [config_map("settings")])
    with scene.terminal("app", "--uninstall") as terminal:
        terminal.wait_for()
        scene.uninstall("app")
        scene.install("app", [config_map("settings")])
        with scene.expecting():
            assert terminal.answer("y") == 1
    assert "meanwhile" in terminal.output


def test_uninstall_spares_a_release_that_is_installed_again_behind_it(scene):
    chart = [config_map("settings"), *CHART]
    scene.install("app", chart)
    with Proxy(scene.plane) as proxy:
        proxy.on("DELETE", "/deployments/worker", lambda _: scene.install("app", chart), times=1)
        result = run_through(scene, proxy, "--uninstall", "--request-timeout", "2m", status=None)
    assert proxy.faulted
    assert config_maps(scene) == {"settings", "replaced", "adopted", "owned", "mounted", "plain"}, result.output
    assert scene.get("Deployment", "worker")
    assert scene.helm("status", "app", "-o", "json").json["info"]["status"] == "deployed"


def test_two_runs_at_once_do_no_harm_and_keep_a_backup_each(scene, leftovers):
    scene.create(config_map("bystander"))
    both = Barrier(2, timeout=60)
    with Proxy(scene.plane) as proxy, scene.expecting(removes=[*EVERYTHING, history("app")]):
        proxy.on("DELETE", "/deployments/worker", lambda _: both.wait(), times=2)
        env = scene.kubeconfig(proxy.config(scene.ns))
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda _: scene.run("app", "--yes", "--include", "history", env=env), range(2)))
    assert len(scene.backups()) == 2
