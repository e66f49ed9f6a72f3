"""One change to one source file, and the tests that have to notice it."""

from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Callable

from tests.harness.shell import REPOSITORY

PACKAGE = Path("plugin/release_gc")


class Outdated(Exception):
    """The mutation no longer fits the source."""


@dataclass(frozen=True)
class Mutation:
    """`file` is relative to the package, and `tests` are arguments for pytest."""

    file: str
    what: str
    change: Callable[[str], str]
    tests: tuple

    def __str__(self):
        return f"{self.file}: {self.what}"

    def source(self, root=REPOSITORY):
        """The file's text with the change made."""
        path = root / PACKAGE / self.file
        try:
            changed = self.change(path.read_text(encoding="utf-8"))
            compile(changed, path, "exec")
        except (Outdated, OSError, SyntaxError) as error:
            raise Outdated(f"{self}: {error}") from None
        return changed

    def line(self, root):
        """The number of the first line that changes."""
        original = (root / PACKAGE / self.file).read_text(encoding="utf-8")
        pairs = zip_longest(original.split("\n"), self.source(root).split("\n"))
        return next(number for number, (before, after) in enumerate(pairs, 1) if before != after)


def replacing(file, text, replacement, tests):
    """`text` has to stand in the file exactly once."""
    def change(source):
        if (count := source.count(text)) != 1:
            raise Outdated(f"the text stands there {count} times")
        return source.replace(text, replacement)

    return Mutation(file, " ".join(f"`{text}` -> `{replacement}`".split()), change, tests)
