"""`make demo`: what `helm uninstall` leaves behind, and its removal. Each step is checked against the cluster."""

import shlex
import sys

from tests.demo import shop
from tests.harness import objects
from tests.harness.control_plane import ControlPlane
from tests.harness.processes import temporary_folder
from tests.harness.scene import Scene
from tests.harness.toolchain import HELM4

LEFTOVERS = ["ValidatingWebhookConfiguration/shop", "Deployment/worker", "Secret/seed", "Lease/leader"]
LOOK = "kubectl get deployments,secrets,leases,pvc,queues,validatingwebhookconfigurations -o name"


def say(text):
    print(f"\n# {text}", flush=True)


def run(scene, command, status=0):
    print(f"$ {command}", flush=True)
    output = scene.shell.run("sh", "-c", f"{command} 2>&1", status=status).stdout
    print(output, end="", flush=True)
    return output


def tell_the_story(scene):
    say("Install a chart with a hook, an operator, a database, and a custom resource that is marked to be kept.")
    shop.write_chart(scene)
    run(scene, "helm install shop ./chart")

    say("The operator starts a worker, takes a Lease and registers a webhook. No Pod runs here, so we do that for it.")
    shop.act_as_the_operator(scene)
    say("Someone else keeps a Secret of their own in the namespace.")
    scene.create(objects.secret("not-ours"))

    say("Uninstall it, and see what Helm left.")
    run(scene, "helm uninstall shop --keep-history")
    scene.settle()
    run(scene, LOOK)

    say("The plan. Nothing is changed yet.")
    with scene.expecting():
        plan = run(scene, "kubectl release-gc shop --dry-run")
    assert "data-db-0" in plan and "--include data" in plan and "not-ours" not in plan

    say("Remove the leftovers. The data, the kept resource and the other Secret stay.")
    with scene.expecting(removes=LEFTOVERS):
        output = run(scene, "kubectl release-gc shop --yes")
    run(scene, LOOK)

    say("Undo it, with the command from the last line of that run.")
    with scene.expecting():
        run(scene, output.splitlines()[-1].removeprefix("To undo: ") + " --yes")
    assert all(scene.get(*leftover.split("/")) for leftover in LEFTOVERS), "the restore missed an object"
    say("All four are back, and every step did what it said.")


def main():
    say("Starting a throwaway control plane: etcd, kube-apiserver and kube-controller-manager.")
    with ControlPlane() as plane, temporary_folder() as folder:
        scene = Scene(plane, HELM4, folder, ns="shop")
        plugin = folder / "kubectl-release_gc"
        plugin.write_text(f'#!/bin/sh\nexec {shlex.join(scene.command)} "$@"\n')
        plugin.chmod(0o755)
        scene.shell.env["PATH"] += f":{folder}"
        tell_the_story(scene)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
