"""What a plain `helm uninstall` leaves behind, and its removal. Each step is checked against the cluster."""

from tests.cluster.recipes import put_plugin_on_path
from tests.demo import shop
from tests.harness import objects
from tests.harness.scene import Scene
from tests.harness.toolchain import HELM4

LEFTOVERS = ["ValidatingWebhookConfiguration/shop", "Deployment/worker", "ConfigMap/seed", "Lease/leader"]
LOOK = "kubectl get deployments,configmaps,secrets,leases,pvc,queues,validatingwebhookconfigurations -o name"


def say(text):
    print(f"\n# {text}", flush=True)


def run(scene, command):
    print(f"$ {command}", flush=True)
    output = scene.shell.run("sh", "-c", f"{command} 2>&1").stdout
    print(output, end="", flush=True)
    return output


def tell(plane, folder):
    """Returns the plan that it showed."""
    scene = Scene(plane, HELM4, folder, ns="shop")
    put_plugin_on_path(scene)

    say("Install a chart with a hook, an operator, a database, and a custom resource that is marked to be kept.")
    shop.write_chart(scene)
    run(scene, "helm install shop ./chart")

    say("The operator starts a worker, takes a Lease and registers a webhook. No Pod runs here, so we do that for it.")
    shop.act_as_the_operator(scene)
    say("Someone else keeps a Secret of their own in the namespace.")
    scene.create(objects.secret("not-ours"))

    say("Uninstall it, which erases its history too, and see what Helm left.")
    run(scene, "helm uninstall shop")
    scene.settle()
    run(scene, LOOK)

    say("The plan. Nothing is changed yet.")
    with scene.expecting():
        plan = run(scene, "kubectl release-gc shop --dry-run")
    assert "(no history)" in plan and "data-db-0" in plan and "--include data" in plan and "not-ours" not in plan

    say("Remove the leftovers. The data, the kept resource and the other Secret stay.")
    with scene.expecting(removes=LEFTOVERS):
        run(scene, "kubectl release-gc shop --yes")
    run(scene, LOOK)

    say("Undo it.")
    with scene.expecting():
        run(scene, "kubectl release-gc --restore last --yes")
    assert all(scene.get(*leftover.split("/")) for leftover in LEFTOVERS), "the restore missed an object"
    say("All four are back, and every step did what it said.")
    return plan
