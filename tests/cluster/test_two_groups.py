"""An object is its UID, also where RBAC is served under a second API group, as on OpenShift."""

import gzip
import json

import pytest

from tests.harness.objects import KEEP, RBAC_GROUP, cluster_role, deployment, pod_spec, role, rule, service_account
from tests.harness.proxy import Proxy

ALIAS = "authorization.alias.test"


def _fetched(exchange):
    reply = exchange.fetch()
    return reply, gzip.decompress(reply.data) if reply.headers.get("Content-Encoding") == "gzip" else reply.data


def announce_the_alias(exchange):
    reply, body = _fetched(exchange)
    discovery = json.loads(body)
    rbac = next(group for group in discovery["items"] if group["metadata"]["name"] == RBAC_GROUP)
    discovery["items"].append(json.loads(json.dumps(rbac).replace(RBAC_GROUP, ALIAS)))
    exchange.answer(reply.status, json.dumps(discovery).encode(), [("Content-Type", reply.headers["Content-Type"])])


def serve_the_alias(exchange):
    exchange.path = exchange.path.replace(ALIAS, RBAC_GROUP, 1)
    reply, body = _fetched(exchange)
    body = body.replace(f'"apiVersion":"{RBAC_GROUP}/'.encode(), f'"apiVersion":"{ALIAS}/'.encode())
    exchange.answer(reply.status, body, [("Content-Type", reply.headers["Content-Type"])])


@pytest.mark.one_helm
def test_an_installed_release_keeps_its_rbac_and_a_leftover_goes_once(scene):
    account, reads = f"{scene.ns}/web", rule("", "pods", verbs=["list"])
    scene.install("web", [service_account("web"), deployment("web", pod=pod_spec(account="web")),
                          *role("web", account, reads), *cluster_role(scene.unique("web"), account, reads)])
    (shared, binding), (unused, _) = (cluster_role(scene.unique(name), account, reads, annotations=KEEP)
                                      for name in ("shared", "unused"))
    scene.install("old", [shared, unused])
    scene.create(binding)
    scene.uninstall("old", "--keep-history")

    with Proxy(scene.plane) as proxy:
        proxy.on("GET", r"^/apis(\?|$)", announce_the_alias)
        for method in ("GET", "PATCH", "DELETE"):
            proxy.on(method, f"^/apis/{ALIAS}/", serve_the_alias)
        env = scene.kubeconfig(proxy.config(scene.ns))
        scene.gc("web", "--check", env=env)
        result = scene.gc("-A", "--include", "kept,likely", "--yes", "-o", "json", env=env,
                          removes=[f"ClusterRole/{scene.unique('unused')}"])
    assert any(ALIAS in request.path for request in proxy.requests)
    assert result.item("ClusterRole", scene.unique("unused"))["result"] == "removed"
    assert "in-use" in {hold["rule"] for hold in result.item("ClusterRole", scene.unique("shared"))["holds"]}
