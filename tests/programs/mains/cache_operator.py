"""An operator as people write them on kopf, with a general client library for all that it makes.

A Cache gets a StatefulSet and a Service that it owns, and the Secret that it asks for, which it does not own.
A Scaler owns an autoscaler, which is made again whenever it is missing and put right whenever it differs.
"""

import secrets
from contextlib import suppress

import kopf
from kubernetes_asyncio import client, config

GROUP = "programs.test"


@kopf.on.login()
def login(**context):
    return kopf.login_with_kubeconfig(**context)


@kopf.on.startup()
async def connect(memo, **_):
    await config.load_kube_config()
    memo.client = client.ApiClient()


@kopf.on.cleanup()
async def disconnect(memo, **_):
    await memo.client.close()


def child(body, **fields):
    """It gets its parent's labels and Helm's marks, as with operators that copy all metadata."""
    marks = {key: value for key, value in body.metadata.annotations.items() if key.startswith("meta.helm.sh/")}
    made = {"metadata": {"name": body.metadata.name, "annotations": marks}, **fields}
    kopf.adopt(made, owner=body)
    return made


@kopf.on.create(GROUP, "caches")
async def make_cache(body, spec, name, namespace, memo, **_):
    core, apps = client.CoreV1Api(memo.client), client.AppsV1Api(memo.client)
    labels = {f"{GROUP}/cache": name}
    await core.create_namespaced_secret(namespace, {
        "metadata": {"name": spec["secretName"], "labels": labels}, "stringData": {"password": secrets.token_hex()}})
    await core.create_namespaced_service(namespace, child(body, spec={"selector": labels, "ports": [{"port": 6379}]}))
    container = {"name": "store", "image": "images.test/store:1",
                 "envFrom": [{"secretRef": {"name": spec["secretName"]}}],
                 "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": spec["storage"]}}}
    await apps.create_namespaced_stateful_set(namespace, child(body, spec={
        "replicas": spec["replicas"], "serviceName": name, "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}))


@kopf.on.delete(GROUP, "caches")
def flush_cache(logger, **_):
    """That there is a handler makes kopf put its finalizer on every Cache."""
    logger.info("Flushed.")


@kopf.timer(GROUP, "scalers", interval=0.2)
async def keep_autoscaler(body, spec, namespace, memo, **_):
    api = client.AutoscalingV2Api(memo.client)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": spec["target"]}
    wanted = child(body, spec={"scaleTargetRef": target, "minReplicas": spec["min"], "maxReplicas": spec["max"]})
    wanted["metadata"]["name"] = spec["hpaName"]
    with suppress(client.ApiException):  # a conflict: the next turn tries again
        found = await api.list_namespaced_horizontal_pod_autoscaler(
            namespace, field_selector=f"metadata.name={spec['hpaName']}")
        if not found.items:
            await api.create_namespaced_horizontal_pod_autoscaler(namespace, wanted)
            return
        live, = found.items
        owned = any(owner.uid == body.metadata.uid for owner in live.metadata.owner_references or [])
        differs = (live.spec.min_replicas, live.spec.max_replicas) != (spec["min"], spec["max"])
        if differs if owned else spec["adopt"]:
            wanted["metadata"]["resourceVersion"] = live.metadata.resource_version
            await api.patch_namespaced_horizontal_pod_autoscaler(spec["hpaName"], namespace, wanted)
