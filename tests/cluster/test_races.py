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


def test_two_runs_at_once_do_no_harm_and_keep_a_backup_each(scene, leftovers):
    scene.create(config_map("bystander"))
    both = Barrier(2, timeout=60)
    with Proxy(scene.plane) as proxy, scene.expecting(removes=[*EVERYTHING, history("app")]):
        proxy.on("DELETE", "/deployments/worker", lambda _: both.wait(), times=2)
        env = scene.kubeconfig(proxy.config(scene.ns))
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda _: scene.run("app", "--yes", "--include", "history", env=env), range(2)))
    assert len(scene.backups()) == 2
