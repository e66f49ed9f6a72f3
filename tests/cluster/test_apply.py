"""--apply: manifests that accompany a chart."""

import pytest

from tests.harness.objects import config_map, crd, hook, job, resource, secret, service, webhook
from tests.harness.releases import history
from tests.harness.waiting import repeating

REJECTED = {**service("rejected"), "spec": {"ports": [{"port": 70000}]}}


def upgrade(scene, chart, *companions, helm_args=(), name="op", **options):
    return scene.gc(name, "--upgrade", chart, "--apply", scene.file("companions.yaml", *companions), "--yes",
                    "--", "--disable-openapi-validation", *helm_args, **options)


def test_companions_stay_while_the_release_is_installed_and_go_with_it(scene):
    home = scene.unique("home")
    chart = scene.chart([service("op")], crds=[crd("Backend", scene.group)])
    backend = resource(f"{scene.group}/v1", "Backend", "tuned")
    upgrade(scene, chart, config_map("metrics"), backend, name=f"{home}/op", helm_args=["--create-namespace"])

    scene.gc("-n", home, "--include", "all", "--yes")
    scene.gc(f"{home}/op", "--uninstall", "--yes",
             removes=[f"Service/{home}/op", f"ConfigMap/{home}/metrics", f"Backend/{home}/tuned", history("op", home)])


@pytest.mark.one_helm
@pytest.mark.parametrize("namespace_exists", [True, False])
def test_a_hook_that_waits_for_a_companion_gets_it(scene, namespace_exists):
    home = scene.ns if namespace_exists else scene.unique("home")

    def kubelet():
        for pod in scene.api.list("Pod", home) if scene.get("ConfigMap", "metrics", home) else ():
            if pod["status"]["phase"] == "Pending":
                scene.patch("Pod", pod["metadata"]["name"], {"status": {"phase": "Succeeded"}}, home,
                            subresource="status")

    with repeating(kubelet):
        upgrade(scene, scene.chart([job("setup", annotations=hook())]), config_map("metrics"), name=f"{home}/op",
                helm_args=["--create-namespace", "--timeout", "60s"])
    assert scene.get("Job", "setup", home)["status"]["succeeded"] == 1


@pytest.mark.one_helm
def test_a_companion_waits_for_the_charts_webhook_without_disturbing_helm(scene):
    name = scene.unique("guard")
    guard = webhook(name, f"{scene.ns}/op", resources=["backends"])
    guard["metadata"]["annotations"] = hook()  # so that it is there before the kind is
    chart = scene.chart([guard, crd("Backend", scene.group), job("setup", annotations=hook("post-install"))])

    def become_ready():
        refusals = [each for each in scene.requests(writes_only=True) if each["responseStatus"]["code"] == 500]
        if not refusals and not scene.get("Backend", "tuned"):
            return
        for pod in scene.api.list("Pod", scene.ns, fieldSelector="status.phase=Pending"):
            scene.patch("Pod", pod["metadata"]["name"], {"status": {"phase": "Succeeded"}}, subresource="status")
        if scene.api.list("Secret", scene.ns, labelSelector="status=deployed"):
            scene.patch("ValidatingWebhookConfiguration", name, {"webhooks": []})

    with repeating(lambda: scene.get("Job", "setup") and become_ready()):
        upgrade(scene, chart, resource(f"{scene.group}/v1", "Backend", "tuned"))
    assert scene.get("Backend", "tuned")


@pytest.mark.one_helm
def test_before_helm_an_invalid_companion_is_not_excused(scene):
    failed = upgrade(scene, scene.chart([service("op")]), config_map("metrics"), REJECTED, status=1)
    assert "rejected" in failed.stderr
    assert not scene.get("Service", "op") and not scene.get("ConfigMap", "metrics")


@pytest.mark.one_helm
def test_if_helm_fails_they_are_put_back(scene):
    scene.create(config_map("edited"))
    failed = upgrade(scene, scene.chart([REJECTED]), config_map("edited", data={"colour": "red"}),
                     secret("new", password="hunter2-hunter2"), status=1)
    edited = scene.get("ConfigMap", "edited")
    assert edited["data"] == {"colour": "green"} and not edited["metadata"].get("annotations")
    assert not scene.get("Secret", "new")
    assert "hunter2" not in failed.output


@pytest.mark.one_helm
def test_putting_back_spares_a_new_crd_and_namespace_which_would_take_others_objects_along(scene):
    queue, team = crd("Queue", scene.group), scene.unique("team")

    def someone_else():
        pods = scene.api.list("Pod", scene.ns)
        if pods and not scene.get("Queue", "theirs", team):
            scene.create(resource(f"{scene.group}/v1", "Queue", "theirs", team))
            scene.patch("Pod", pods[0]["metadata"]["name"], {"status": {"phase": "Failed"}}, subresource="status")

    with repeating(someone_else):
        upgrade(scene, scene.chart([job("setup", annotations=hook())]), queue, resource("v1", "Namespace", team),
                status=1)
    assert "deletionTimestamp" not in scene.get("Namespace", team)["metadata"]
    assert scene.get("Queue", "theirs", team)
