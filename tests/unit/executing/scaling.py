"""A chart that switches between a plain autoscaler and a Scaler, whose controller owns one of the same name."""

from tests.harness.objects import autoscaler, config_map
from tests.unit.executing.stage import custom

HPA, SCALER = "HorizontalPodAutoscaler/web", "Scaler/web"
PLAIN = [config_map("settings"), autoscaler("web", target="api")]
SCALED = [config_map("settings"), custom("Scaler", "web", spec={"hpaName": "web"})]
FINALIZER = "shop.test/scaler"


def run_controller(stage, adopts=True):
    """It undoes edits, and where it adopts it does so once more as its Scaler goes."""

    def reconcile():
        scaler, live = stage.get(SCALER), stage.get(HPA)
        if not scaler:
            return
        finalizers, going = scaler["metadata"].get("finalizers", []), "deletionTimestamp" in scaler["metadata"]
        if going and FINALIZER not in finalizers:
            return
        wanted = autoscaler("web", target="api", max_replicas=50, owner=scaler)
        if not live:
            stage.add(wanted, by="scaler")
        elif adopts and not live["metadata"].get("ownerReferences"):
            stage.edit(HPA, by="scaler", **wanted)
        if going or FINALIZER not in finalizers:
            rest = [name for name in finalizers if name != FINALIZER]
            stage.edit(SCALER, by="scaler", metadata={"finalizers": rest if going else [*rest, FINALIZER]})

    stage.server.controllers.append(reconcile)


def state(stage):
    """The autoscaler's owners and its limit."""
    live = stage.get(HPA)
    return live and (
        [each["kind"] for each in live["metadata"].get("ownerReferences", [])],
        live["spec"]["maxReplicas"],
    )


def marked(stage):
    """Whatever still bears a mark of an upgrade."""
    marks = {"release-gc/shield", "release-gc/handover", "release-gc/made-room"}
    metadata = ((key, body["metadata"]) for key, body in stage.server.objects.items())
    return [key for key, meta in metadata if marks & {*meta.get("annotations", {}), *meta.get("finalizers", [])}]
