"""A throwaway Kubernetes control plane on loopback. It has no kubelet, so Pods stay Pending.

    with ControlPlane() as plane:
        plane.api.list("Namespace")
        subprocess.run(["kubectl", "--kubeconfig", plane.kubeconfig, "get", "all"])
"""

import json
import secrets
import socket
from contextlib import ExitStack

import trustme
import urllib3

from tests.harness import objects
from tests.harness.api import Api, ApiError
from tests.harness.processes import ENVIRONMENT, Server, temporary_folder
from tests.harness.toolchain import ETCD, HELM4, fetch
from tests.harness.waiting import until

HOST = "127.0.0.1"
SYSTEM_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
# The servers' own requests would be nearly all of the log.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["system:apiserver", "controllers"]}, {"level": "Metadata"}],
}


def free_ports(count):
    with ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


class ControlPlane:
    """Once entered, it has `api`, `server` (a URL), `ca_file`, `token` and `kubeconfig` (the admin's)."""

    def __init__(self, kubernetes=HELM4.kubernetes, one_core=False):
        # Spreading a test's few requests over cores takes a third more processor time, and a start twice as much.
        self._environment = {**ENVIRONMENT, "GOMAXPROCS": "1"} if one_core else ENVIRONMENT
        self._programs = fetch("kubernetes-server", kubernetes)
        self._etcd = fetch("etcd", ETCD) / "etcd"
        self.servers = {}
        self.ca = trustme.CA()
        self.token = secrets.token_hex(16)

    def __enter__(self):
        with ExitStack() as cleanup:
            self.folder = cleanup.enter_context(temporary_folder())
            cleanup.callback(self._stop_servers)
            etcd_port, peer_port, api_port = free_ports(3)
            self.server = f"https://{HOST}:{api_port}"
            self._write_credentials()
            self.api = Api(self.server, self.ca_file, self.token)
            cleanup.callback(self.api.close)
            self._start_etcd(etcd_port, peer_port)
            self._start_api_server(etcd_port, api_port)
            self._start_controllers()
            for ns in SYSTEM_NAMESPACES:
                self.await_namespace(ns)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def config(self, user=None, namespace=None):
        """A kubeconfig as a dict, for the admin or for `user`, such as {"token": ...}."""
        context = {"cluster": "test", "user": "test", **({"namespace": namespace} if namespace else {})}
        cluster = {"server": self.server, "certificate-authority": str(self.ca_file)}
        return {
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token} if user is None else user}],
            "contexts": [{"name": "test", "context": context}],
        }

    def client_certificate(self, user, group="system:masters"):
        """A certificate that the server accepts, and its key, both as PEM bytes."""
        # Go rejects the empty list of alternative names that trustme would write without one.
        issued = self.ca.issue_cert("client.test", common_name=user, organization_name=group)
        return issued.cert_chain_pems[0].bytes(), issued.private_key_pem.bytes()

    def audit_position(self):
        return (self.folder / "audit.log").stat().st_size

    def audit_entries(self, since=0):
        with open(self.folder / "audit.log", "rb") as log:
            log.seek(since)
            # The first and the last line may have been caught half written.
            return [json.loads(line) for line in log if line.startswith(b'{"kind":"Event"') and line.endswith(b"\n")]

    def await_namespace(self, ns):
        """Wait for what the controllers put into every namespace; Pods are refused before that."""
        self._await(lambda: self.api.get("ServiceAccount", "default", ns)
                    and self.api.get("ConfigMap", "kube-root-ca.crt", ns), f"the namespace {ns}")

    def resync_collector(self):
        """Make the garbage collector follow owners of new CRDs' kinds now; by itself it takes up to 30 s."""
        self.servers["controllers"].stop()
        self._start_controllers()
        never_existed = {**objects.config_map("nobody"), "metadata": {"name": "nobody", "uid": secrets.token_hex(8)}}
        self.api.create(objects.config_map("collector-probe", "default", owner=never_existed))
        self._await(lambda: not self.api.get("ConfigMap", "collector-probe", "default"), "the garbage collector")

    def _write_credentials(self):
        self.ca_file = self.folder / "ca.crt"
        self.ca.cert_pem.write_to_path(self.ca_file)
        serving = self.ca.issue_cert(HOST, "localhost", "kubernetes.default.svc")
        serving.cert_chain_pems[0].write_to_path(self.folder / "serving.crt")
        serving.private_key_pem.write_to_path(self.folder / "serving.key")
        trustme.CA().private_key_pem.write_to_path(self.folder / "accounts.key")
        tokens = {"admin": self.token, "controllers": secrets.token_hex(16)}
        (self.folder / "tokens.csv").write_text(
            "".join(f"{token},{user},{user},system:masters\n" for user, token in tokens.items()))
        for user, token in tokens.items():
            path = self.folder / f"{user}.kubeconfig"
            path.touch(mode=0o600)
            path.write_text(json.dumps(self.config({"token": token})))
        self.kubeconfig = self.folder / "admin.kubeconfig"

    def _start(self, name, program, flags):
        argv = [program, *(f"--{flag}={value}" for flag, value in flags.items())]
        self.servers[name] = Server(argv, self.folder / f"{name}.log", self._environment)

    def _start_etcd(self, port, peer_port):
        self._start("etcd", self._etcd, {
            "data-dir": "etcd", "unsafe-no-fsync": "true", "quota-backend-bytes": 2**32,
            "heartbeat-interval": 50, "election-timeout": 250,
            "listen-client-urls": f"http://{HOST}:{port}", "advertise-client-urls": f"http://{HOST}:{port}",
            "listen-peer-urls": f"http://{HOST}:{peer_port}",
        })

    def _start_api_server(self, etcd_port, port):
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self._start("api-server", self._programs / "kube-apiserver", {
            "etcd-servers": f"http://{HOST}:{etcd_port}",
            "bind-address": HOST, "advertise-address": HOST, "secure-port": port, "endpoint-reconciler-type": "none",
            # A webhook's or an APIService's address is then a missing endpoint or loopback, never another machine.
            "enable-aggregator-routing": "true", "service-cluster-ip-range": "127.64.0.0/16",
            "tls-cert-file": "serving.crt", "tls-private-key-file": "serving.key",
            "client-ca-file": "ca.crt", "token-auth-file": "tokens.csv", "authorization-mode": "RBAC",
            "service-account-issuer": self.server,
            "service-account-key-file": "accounts.key", "service-account-signing-key-file": "accounts.key",
            "audit-policy-file": "audit-policy.json", "audit-log-path": "audit.log", "audit-log-maxsize": 10_000,
            "allow-privileged": "true",
        })
        self._await(self._is_ready, "the API server")

    def _start_controllers(self):
        self._start("controllers", self._programs / "kube-controller-manager", {
            "kubeconfig": "controllers.kubeconfig", "secure-port": 0, "leader-elect": "false",
            "root-ca-file": "ca.crt", "service-account-private-key-file": "accounts.key",
            "flex-volume-plugin-dir": "volume-plugins", "kube-api-qps": 500, "kube-api-burst": 1000,
        })

    def _is_ready(self):
        try:
            return self.api.request("GET", "/readyz")
        except (ApiError, urllib3.exceptions.HTTPError):
            return False

    def _await(self, probe, what):
        def probe_while_alive():
            for server in self.servers.values():
                server.check_alive()
            return probe()
        until(probe_while_alive, what, seconds=120)

    def _stop_servers(self):
        for server in reversed(self.servers.values()):
            server.stop()
