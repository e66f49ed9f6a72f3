"""What hangs on a program that is gone or going: a CRD's resources, conversions, admission and finalizers."""

import pytest

from tests.harness import objects
from tests.harness.releases import history
from tests.harness.waiting import repeating, until

pytestmark = pytest.mark.one_helm


def converted(kind, group, service, ns, **meta):
    """A CRD that stores v1, and prefers a v2 that only its webhook can give."""
    crd = objects.crd(kind, group, **meta)
    crd["spec"]["versions"].append({**crd["spec"]["versions"][0], "name": "v2", "storage": False})
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": ns, "name": service}}}
    crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return crd


def test_a_crd_is_followed_to_the_resource_that_holds_it_open_in_another_namespace(scene):
    team, finalizer = scene.namespace("team"), f"{scene.group}/cleanup"
    scene.install("operator", [objects.crd("Machine", scene.group)])
    scene.create(objects.crd("Disk", scene.group),
                 *(objects.resource(f"{scene.group}/v1", kind, name, team, finalizers=[finalizer])
                   for kind, name in (("Machine", "vm-1"), ("Disk", "disk-1"))))
    scene.delete("Disk", "disk-1", team)  # as stuck, under the same finalizer, and of nobody's CRD
    scene.uninstall("operator")
    until(lambda: "deletionTimestamp" in scene.get("Machine", "vm-1", team)["metadata"], "the CRD's deletion to spread")

    plan = scene.gc("operator", "--check", status=3).stdout
    assert f"Machine/{team}/vm-1" in plan and finalizer in plan and "disk-1" not in plan
    scene.gc("operator", "--remove-finalizer", finalizer, "--yes", keeps=[f"Disk/{team}/disk-1"],
             removes=[f"Machine/{team}/vm-1", "CustomResourceDefinition/machines.*"])


def test_resources_behind_a_dead_conversion_webhook_are_read_and_removed_as_they_are_stored(scene):
    ours = converted("Mesh", scene.group, "convert", scene.ns, annotations=objects.KEEP)
    main = objects.resource(f"{scene.group}/v1", "Mesh", "main", annotations=objects.KEEP)
    stored = f"/apis/{scene.group}/v1/namespaces/{scene.ns}/meshs"
    scene.install("mesh", [objects.service("convert"), ours])
    until(lambda: scene.api.request_if_found("GET", stored), "the CRD")
    scene.install("mesh", [objects.service("convert"), ours, main])
    scene.api.request("POST", stored, objects.resource(f"{scene.group}/v1", "Mesh", "strangers"))
    scene.uninstall("mesh", "--keep-history")

    (call,) = scene.run("mesh", "--check", "-o", "json", status=3).json["deadCalls"]
    assert f"meshs.{scene.group}" in call["what"] and "conversion" in call["why"]
    scene.gc("mesh", "--include", "kept,crds", "--yes")  # the snapshot cannot list a Mesh, and sees the CRD stay
    assert [each["metadata"]["name"] for each in scene.api.request("GET", stored)["items"]] == ["strangers"]
    scene.api.request("DELETE", f"{stored}/strangers")
    scene.gc("mesh", "--include", "kept,crds", "--yes", removes=["CustomResourceDefinition/meshs.*"])


def test_a_check_fails_for_a_held_webhook_that_fails_closed_and_calls_in_vain(scene):
    scene.install("shop", [objects.service("gate")])
    strict, lenient, served = (objects.webhook(scene.unique(name), f"{scene.ns}/{target}", f"{scene.ns}/alive")
                               for name, target in (("strict", "gate"), ("lenient", "gate"), ("served", "alive")))
    lenient["webhooks"][0]["failurePolicy"] = "Ignore"
    scene.create(objects.service("alive"))
    scene.create(strict, lenient, served, by="gatekeeper")
    scene.uninstall("shop", "--keep-history")

    found = scene.gc("shop", "--check", "-o", "json", status=3).json
    assert [call["what"] for call in found["deadCalls"]] == [f"ValidatingWebhookConfiguration/{scene.unique('strict')}"]
    scene.gc("shop", "--check", "--exclude", f"validatingwebhookconfiguration/{scene.unique('strict')}")
    scene.gc("shop", "--include", "likely", "--yes")  # each also calls a Service that lives


def test_a_user_goes_before_its_provider_though_it_is_named_after_it(scene):
    apps, finalizer = scene.namespace("apps"), f"{scene.group}/cleanup"
    grant = objects.rule("", "configmaps", verbs=["list", "watch", "patch"])
    scene.install("provider", [
        objects.service_account("janitor"),
        objects.deployment("janitor", pod=objects.pod_spec(image="janitor", account="janitor")),
        *objects.cluster_role(scene.unique("janitor"), f"{scene.ns}/janitor", grant),
    ])
    scene.install("user", [objects.config_map("used")], ns=apps)
    scene.create(objects.config_map("strangers", apps))
    for name in ("used", "strangers"):
        scene.patch("ConfigMap", name, {"metadata": {"finalizers": [finalizer]}}, apps, by="janitor")

    def lift_the_finalizer_while_running():
        used = scene.get("ConfigMap", "used", apps)
        if used and "deletionTimestamp" in used["metadata"] and scene.get("Deployment", "janitor"):
            scene.patch("ConfigMap", "used", {"metadata": {"finalizers": None}}, apps, by="janitor")

    with repeating(lift_the_finalizer_while_running):
        result = scene.gc("provider", f"{apps}/user", "--uninstall", "--timeout", "20s", "--yes",
                          removes=["*/janitor*", f"ConfigMap/{apps}/used", history("provider"), history("user", apps)])
    assert f"ConfigMap/{apps}/strangers stays under the finalizer {finalizer}" in result.stderr
    assert scene.get("ConfigMap", "strangers", apps)["metadata"]["finalizers"] == [finalizer]
