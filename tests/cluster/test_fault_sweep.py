"""One fault at each request of a full run in turn. It prints how many requests that is.

That is hundreds of runs, so the tool runs in this process with no pause between retries, and the scene that real
Helm left is put back over HTTP. By default it breaks every write and every fifth read; RELEASE_GC_SWEEP=all breaks
every request.
"""

import gc
import json
import os
import re
import signal
import sys
import time
from collections import Counter
from datetime import datetime, timezone
from itertools import cycle
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from release_gc.cli.main import main
from release_gc.kube import client
from tests.harness import releases, snapshot
from tests.harness.objects import KEEP, config_map, deployment, hook, pod_spec, service, webhook
from tests.harness.proxy import Proxy, cut_off, half_a_body, html_404, reset, status

FAULTS = {"500": status(500, "InternalError"), "an HTML 404": html_404, "a reset": reset, "half a body": half_a_body,
          "429": status(429, "TooManyRequests"), "a cut-off answer": cut_off}
RECORD = releases.record_name("app", 1)
TIME = re.compile(r"2\d{3}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)")
STRIDE = 1 if os.environ.get("RELEASE_GC_SWEEP") == "all" else 5


class Stage:
    """Leftovers that go, and for each guard that needs a read, one that only that read saves."""

    def __init__(self, scene):
        self.scene = scene
        dead, alive = scene.unique("dead"), scene.unique("alive")
        scene.create(service("shared"))
        scene.install("app", [service("api"), config_map("kept", annotations=KEEP),
                              *(config_map(name, annotations=hook()) for name in ("setup", "mounted", "taken"))])
        scene.create(webhook(dead, f"{scene.ns}/api"), webhook(alive, f"{scene.ns}/shared"),
                     deployment("reader", replicas=0, pod=pod_spec(config_maps=["mounted"])))
        scene.install("other", [config_map("taken", annotations=hook())])
        scene.uninstall("app", "--keep-history")
        self.everything = scene.settle()
        self.goes = {("ConfigMap", "setup"), ("ValidatingWebhookConfiguration", dead), ("Secret", RECORD)}
        ours = self.goes | {("ConfigMap", name) for name in ("kept", "mounted")}
        self._saved = {key: scene.get(*key) for key in sorted(ours, key=lambda key: key[1] != RECORD)}

    def put_back(self):
        """As in a real release, the record is made before its objects, and written once more after them."""
        for (kind, name), saved in self._saved.items():
            self.scene.api.request_if_found("DELETE", self.scene.api.resource(kind).path(self.scene.ns, name))
            metadata = {key: saved["metadata"].get(key) for key in ("name", "labels", "annotations")}
            self.scene.create({**saved, "metadata": metadata}, by=saved["metadata"]["managedFields"][0]["manager"])
        now = datetime.now(timezone.utc).isoformat()
        self.scene.edit_revision("app", 1, lambda record: record.update(json.loads(TIME.sub(now, json.dumps(record)))))

    def gone(self):
        kinds = {ref.resource for ref in self.everything if ref.resource.kind in {kind for kind, _ in self.goes}}
        live = {ref for kind in kinds for ref in snapshot.list_metadata(self.scene.api, kind)}
        return {(ref.resource.kind, ref.name) for ref in self.everything if ref.resource in kinds and ref not in live}


@pytest.fixture
def run_here(scene, monkeypatch, capfd):
    monkeypatch.setattr(client, "time", SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=lambda _: None))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)

    def run(env, *argv):
        with patch.dict(os.environ, scene.shell.environment(env), clear=True), patch.object(sys, "argv", ["", *argv]):
            exit_status = main()
        return exit_status, *capfd.readouterr()
    return run


@pytest.mark.one_helm
@pytest.mark.timeout(1800)
def test_no_fault_widens_a_run_or_hides_undone_work(scene, run_here, capfd):
    stage = Stage(scene)
    with Proxy(scene.plane) as proxy:
        env = scene.kubeconfig(proxy.config(scene.ns))

        def full_run():
            stage.put_back()
            proxy.requests.clear()
            proxy.faulted.clear()
            return run_here(env, "app", "--yes", "--include", "history", "-o", "json")

        def deletes():
            return {request.path for request in proxy.requests if request.method == "DELETE"}

        exit_status, _, errors = full_run()
        assert (exit_status, stage.gone()) == (0, stage.goes), errors
        clean_deletes, clean = deletes(), Counter(proxy.requests)
        # Requests overlap, so one is known by its path and how often that came before, not by its position.
        turns = [(request, nth) for request, amount in sorted(clean.items()) for nth in range(amount)]
        chosen = [turn for index, turn in enumerate(turns) if index % STRIDE == 0 or turn[0].method != "GET"]
        wrong, missed = [], []
        for (request, nth), name in zip(chosen, cycle(FAULTS)):
            proxy.rules.clear()
            proxy.on(request.method, f"^{re.escape(request.path)}$", FAULTS[name], client.PATIENT.attempts, skip=nth)
            exit_status, output, errors = full_run()
            gone, document = stage.gone(), json.loads(output)
            checks = {
                "removed more": gone - stage.goes or deletes() - clean_deletes,
                "hid undone work": gone != stage.goes and exit_status == 0 and "warning" not in errors.lower(),
                "reported a removal that did not happen": {
                    (item["kind"], item["name"]) for item in document["items"] if item["result"] == "removed"} - gone,
                "dropped the history before the rest": ("Secret", RECORD) in gone and gone != stage.goes,
                "crashed": "a bug in release-gc" in errors,
            }
            where = f"{name} at {request.method} {request.path} (number {nth + 1})"
            wrong += [f"{where}: {check}\n{errors}" for check, failed in checks.items() if failed]
            missed += [] if len(proxy.faulted) >= client.BRIEF.attempts else [where]
    with capfd.disabled():
        print(f"\na full run makes {len(turns)} requests, of which {len(chosen)} were broken in turn")
    assert not wrong, "\n".join(wrong)
    assert not missed
