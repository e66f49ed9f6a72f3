"""Helm's --qps and --burst-limit, as a token bucket."""

from __future__ import annotations

import threading
import time

_HELM_BURST = 100
_CLIENT_GO_QPS = 5


class Throttle:
    """Limits nothing unless the user set one of the two."""

    def __init__(self, qps: float, burst: int) -> None:
        self._qps = qps or (_CLIENT_GO_QPS if burst > 0 else 0)
        self._burst = burst if burst > 0 else _HELM_BURST
        self._tokens = float(self._burst)
        self._refilled = time.monotonic()
        self._lock = threading.Lock()

    def wait(self) -> None:
        if self._qps <= 0:
            return
        with self._lock:
            now = time.monotonic()
            self._tokens = min(self._burst, self._tokens + (now - self._refilled) * self._qps) - 1
            self._refilled = now
            debt = max(-self._tokens, 0)
        time.sleep(debt / self._qps)
