"""One change to one source file, and the tests that have to notice it."""

import ast
from dataclasses import dataclass
from functools import partial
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


def replacing(file, text, replacement, tests):
    """`text` has to stand in the file exactly once."""
    def change(source):
        if (count := source.count(text)) != 1:
            raise Outdated(f"the text stands there {count} times")
        return source.replace(text, replacement)

    return Mutation(file, " ".join(f"`{text}` -> `{replacement}`".split()), change, tests)


def leaving_out_each(file, tests, root=REPOSITORY):
    """One mutation for each entry of the file's top-level lists and tuples, so that a new entry needs no edit here."""
    def without(name, index, source):
        module = ast.parse(source)
        del _lists(module)[name][index]
        return ast.unparse(module)

    lists = _lists(ast.parse((root / PACKAGE / file).read_text(encoding="utf-8")))
    if not any(lists.values()):
        raise Outdated(f"{file} has no top-level list")
    return [Mutation(file, f"{name} without {ast.unparse(entry)}", partial(without, name, index), tests)
            for name, entries in lists.items() for index, entry in enumerate(entries)]


def _lists(module):
    return {ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value.elts
            for node in module.body
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(node.value, (ast.Tuple, ast.List))}
