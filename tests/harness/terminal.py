"""A command on a pseudo-terminal, for what only happens in front of a person."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress

from tests.harness.waiting import until

# Gives the command a controlling terminal, so that /dev/tty and Ctrl-C work.
TAKE_TERMINAL = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores it for a job in the background
os.close(os.open(os.ttyname(0), os.O_RDWR))
os.execvp(sys.argv[1], sys.argv[1:])
"""
QUESTION = "[y/N]"
CTRL_C = "\x03"


class Terminal:
    """with scene.terminal("app") as terminal:
        terminal.wait_for(QUESTION)
        ...  # change the cluster behind its back
        assert terminal.answer("y") == 0
    """

    def __init__(self, argv, env, cwd):
        self._keyboard, self._screen = pty.openpty()
        self._received = b""
        self._matched = 0
        self.process = subprocess.Popen([sys.executable, "-c", TAKE_TERMINAL, *map(str, argv)], env=env, cwd=cwd,
                                        stdin=self._screen, stdout=self._screen, stderr=self._screen,
                                        start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self._keyboard)
        os.close(self._screen)

    @property
    def output(self):
        """All that was shown so far, stdout and stderr together."""
        return self._received.decode(errors="replace").replace("\r\n", "\n")

    def wait_for(self, text=QUESTION):
        """Read up to the next appearance of `text`."""
        def shown():
            running = self._read()
            position = self.output.find(text, self._matched)
            assert position >= 0 or running, f"it ended without showing {text!r}:\n{self.output}"
            return position >= 0 and position + len(text)
        self._matched = until(shown, repr(text), seconds=60)

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def answer(self, line):
        """Type a line, and return the exit status."""
        self.type(f"{line}\n")
        return self.finish()

    def finish(self):
        """Wait for the end, and return the exit status."""
        until(lambda: not self._read(), "the command to end", seconds=90)
        assert "Traceback" not in self.output, self.output
        return self.process.returncode

    def _read(self):
        """Take in what is waiting, and say whether more may come."""
        running = self.process.poll() is None
        while select.select([self._keyboard], [], [], 0)[0]:
            self._received += os.read(self._keyboard, 65536)
        return running
