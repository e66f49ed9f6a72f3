"""An error, a lost answer, Ctrl-C and a kill at each request of a run in turn, Helm's too.

Nothing may be lost, the report has to be true, and a second run has to finish the job. By default there is a kill
at every write, and a seeded sample of the rest. RELEASE_GC_SWEEP=writes tries every fault at every write, =reads an
error at every read, and =all every fault at every request. With -s it prints the counts.
"""

import os
import shutil
from itertools import count, product
from random import Random

import pytest

from release_gc.kube.errors import ApiError
from tests.harness.objects import KEEP, claim, config_map, deployment, hook, pod_spec, secret, service, webhook
from tests.unit.executing.scaling import HPA, PLAIN, SCALED, SCALER, marked, run_controller, state
from tests.unit.executing.stage import custom, raising
from tests.unit.fuzzing import SEED

SWEEP = os.environ.get("RELEASE_GC_SWEEP")
FAULTS = {
    "an error": ("before", lambda stage: raising(ApiError("injected 500", 500))()),
    "a lost answer": ("after", lambda stage: raising(ApiError("no answer"))()),
    "Ctrl-C": ("after", lambda stage: raising(KeyboardInterrupt())()),
    "a kill": ("after", lambda stage: stage.kill()),
}


def uninstall(stage):
    """Each scene returns the arguments, what goes, and what has to hold at the end."""
    chart = [service("api"), custom("Database", "db"), config_map("kept", annotations={**hook(), **KEEP}),
             *(config_map(name, annotations=hook()) for name in ("setup", "mounted"))]  # fmt: skip
    stage.install("web", chart)
    stage.install("web", chart)
    stage.add(secret("child", owner=stage.get("Database/db")), by="operator")
    stage.add(webhook("guard", "apps/api"), deployment("reader", pod=pod_spec(config_maps=["mounted"])))
    goes = {"Service/api", "Database/db", "Secret/child", "ConfigMap/setup", "ValidatingWebhookConfiguration/guard",
            *(f"Secret/sh.helm.release.v1.web.v{number}" for number in (1, 2))}  # fmt: skip
    return ["--uninstall", "--ignore-not-found"], goes, lambda: "ConfigMap/kept" in stage.run("web", "--dry-run").out


def upgrade_with_drops(stage):
    stage.install("web", [config_map("idle"), config_map("mounted"), custom("Database", "db")])
    stage.add(secret("child", owner=stage.get("Database/db")), by="operator")
    stage.add(deployment("reader", pod=pod_spec(config_maps=["mounted"])))
    goes = {"ConfigMap/idle", "Database/db", "Secret/child"}
    return ["--upgrade", stage.chart([config_map("new")])], goes, lambda: stage.get("ConfigMap/new")


def takeover(stage, adopts=True):
    run_controller(stage, adopts)
    stage.install("web", SCALED)
    stage.add(config_map("sibling", owner=stage.get(SCALER)), by="scaler")
    return ["--upgrade", stage.chart(PLAIN)], {SCALER, "ConfigMap/sibling"}, lambda: state(stage) == ([], 5)


def takeover_from_an_owner_that_refuses_our_finalizer(stage):
    patch = stage.server.patch

    def refusing(key, changes, *more):
        if "release-gc/handover" in changes.get("metadata", {}).get("finalizers", []):
            raise ApiError("a webhook denied the request", 403)
        return patch(key, changes, *more)

    stage.server.patch = refusing
    return takeover(stage, adopts=False)


def handover_to_a_controller(stage):
    run_controller(stage)
    stage.install("web", PLAIN)
    return ["--upgrade", stage.chart(SCALED)], set(), lambda: state(stage) == (["Scaler"], 50)


def handover_to_an_absent_controller(stage):
    stage.install("web", PLAIN)
    return ["--upgrade", stage.chart(SCALED)], {HPA}, lambda: state(stage) == ([], 5)


def install_over_leftovers(stage):
    stage.install("old", [claim("pgdata", annotations=KEEP), custom("Database", "db", annotations=KEEP)])
    stage.uninstall("old")

    def is_taken():
        names = ("PersistentVolumeClaim/pgdata", "Database/db")
        return all(stage.meta(name)["annotations"]["meta.helm.sh/release-name"] == "web" for name in names)

    return ["--upgrade", stage.chart([claim("pgdata"), custom("Database", "db")])], set(), is_taken


SCENES = [uninstall, upgrade_with_drops, takeover, takeover_from_an_owner_that_refuses_our_finalizer,
          handover_to_a_controller, handover_to_an_absent_controller, install_over_leftovers]  # fmt: skip


def trial(stage, scene, fault=None, at=0):
    """Return what went wrong, and the calls of the first run."""
    shutil.rmtree(stage.folder, ignore_errors=True)
    stage.new_cluster()
    flags, goes, holds = scene(stage)
    argv, before, start = (
        ["web", *flags, "--yes", "--timeout", "3s", "-o", "json"],
        stage.uids(),
        len(stage.server.calls),
    )
    if fault:
        (moment, act), number = FAULTS[fault], count()
        getattr(stage.server, moment).append(lambda _: next(number) == at and act(stage))
    first = stage.run(*argv, status=None)
    calls, live = stage.server.calls[start:], stage.uids()
    results = {} if first.status == -9 else {item["uid"]: item["result"] for item in first.json["items"]}
    is_quiet = first.status == 0 and "warning" not in first.err
    checks = {
        "reported a removal that did not happen": any(results[uid] == "removed" for uid in results.keys() & live),
        "reported as left what has gone": any(results[uid] == "skipped" for uid in results.keys() - live),
        "hid undone work": is_quiet and not (goes <= first.gone and holds()),
    }
    second = stage.run(*argv, status=None)
    gone = before.keys() - stage.uids().keys()
    checks |= {
        "removed more": {before[uid] for uid in gone} - goes,
        "removed with no backup": gone - stage.backed_up().keys(),
        "the second run did not finish": second.status or goes - {before[uid] for uid in gone} or not holds(),
        "marks are left": marked(stage),
    }
    return [f"{check} ({found})\n{first.err}--\n{second.err}" for check, found in checks.items() if found], calls


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("scene", SCENES)
def test_nothing_is_lost_and_a_second_run_finishes_the_job(stage, scene):
    wrong, calls = trial(stage, scene)
    assert not wrong, wrong[0]
    writes = [index for index, call in enumerate(calls) if call.method != "GET"]
    reads = [index for index, call in enumerate(calls) if call.method == "GET"]
    random, at_writes, at_reads = Random(SEED), list(product(FAULTS, writes)), list(product(FAULTS, reads))
    sweeps = {"all": at_writes + at_reads, "writes": at_writes, "reads": list(product(["an error"], reads))}
    trials = sweeps.get(SWEEP) or sorted(
        {*product(["a kill"], writes), *random.sample(at_writes, 4), *random.sample(at_reads, 4)}
    )
    for fault, at in trials:
        wrong += [f"{fault} at {at}, {calls[at][:4]}: {each}" for each in trial(stage, scene, fault, at)[0]]
    print(f"\n{scene.__name__}: {len(writes)} writes and {len(reads)} reads, {len(trials)} trials")
    assert not wrong, f"{len(wrong)} faults:\n" + "\n".join(wrong[:4])
