"""One control plane for each Kubernetes version, lent to one test after another."""

from contextlib import ExitStack, contextmanager

from tests.harness import snapshot
from tests.harness.control_plane import ControlPlane
from tests.harness.sweep import sweep


class SharedPlanes(ExitStack):
    def __init__(self):
        super().__init__()
        self._idle = {}

    @contextmanager
    def borrow(self, kubernetes):
        """Afterwards all that was added is removed. A plane that cannot be swept is not lent again."""
        plane, baseline = self._idle.pop(kubernetes, None) or self._start(kubernetes)
        yield plane
        sweep(plane.api, baseline)
        self._idle[kubernetes] = plane, baseline

    def _start(self, kubernetes):
        plane = self.enter_context(ControlPlane(kubernetes, one_core=True))
        snapshot.settled(plane.api)
        return plane, snapshot.take(plane.api, skip=())
