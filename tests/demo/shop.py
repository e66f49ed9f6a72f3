"""The demo's chart, and what its operator would create if this control plane ran Pods."""

from tests.harness import objects

GROUP = "shop.test"
LABELS = {"app.kubernetes.io/instance": "{{ .Release.Name }}"}  # as in any chart that `helm create` began


def write_chart(scene):
    database = objects.stateful_set("db")
    database["spec"]["selector"]["matchLabels"].update(LABELS)
    database["spec"]["template"]["metadata"]["labels"].update(LABELS)
    templates = [
        objects.config_map("seed", labels=LABELS, annotations=objects.hook("pre-install")),
        objects.service_account("operator"),
        *objects.role("operator", "shop/operator", objects.rule(GROUP, "queues")),
        objects.deployment("operator", pod=objects.pod_spec(image="shop-operator", account="operator")),
        objects.service("operator"),
        database,
        objects.resource(f"{GROUP}/v1", "Queue", "orders", annotations=objects.KEEP),
    ]
    return scene.chart(templates, crds=[objects.crd("Queue", GROUP)]).rename(scene.folder / "chart")


def act_as_the_operator(scene):
    scene.plane.resync_collector()
    scene.wait_for("PersistentVolumeClaim", "data-db-0")
    scene.create(
        objects.deployment("worker", owner=scene.get("Queue", "orders")),
        objects.lease("leader", holder=scene.pod_of("operator")),
        objects.webhook("shop", "shop/operator"),
        by="shop-operator",
    )
    scene.pod_of("worker")
