"""`make demo`: tells the story on a control plane of its own."""

import sys

from tests.demo import story
from tests.harness.control_plane import ControlPlane
from tests.harness.processes import temporary_folder

if __name__ == "__main__":
    story.say("Starting a throwaway control plane: etcd, kube-apiserver and kube-controller-manager.")
    try:
        with ControlPlane() as plane, temporary_folder() as folder:
            story.tell(plane, folder)
    except KeyboardInterrupt:
        sys.exit(130)
