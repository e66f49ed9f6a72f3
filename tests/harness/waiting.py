"""Waiting for the cluster, and acting on it in the background."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def until(probe, what, seconds=40):
    """Return the first true value of `probe()`."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


@contextmanager
def repeating(step, every=0.1):
    """Call `step()` again and again during the block, as a controller would. Its exception fails the block."""
    ended = threading.Event()

    def loop():
        while not ended.wait(every):
            step()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(loop)
        try:
            yield
        finally:
            ended.set()
        running.result()
