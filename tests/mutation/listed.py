"""Mutations that are read from the source, so that a new guard, doubt or hold needs no edit here."""

import ast
from functools import partial

from tests.harness.shell import REPOSITORY
from tests.mutation.mutation import PACKAGE, Mutation, Outdated


def leaving_out_each(file, tests, root=REPOSITORY):
    """One for each entry of the file's top-level lists and tuples."""
    def without(name, index, source):
        module = ast.parse(source)
        del _lists(module)[name][index]
        return ast.unparse(module)

    lists = _lists(_parse(root, file))
    if not any(lists.values()):
        raise Outdated(f"{file} has no top-level list")
    return [Mutation(file, f"{name} without {ast.unparse(entry)}", partial(without, name, index), tests)
            for name, entries in lists.items() for index, entry in enumerate(entries)]


def silencing_each_hold(folder, tests, root=REPOSITORY):
    """One for each `yield Hold(...)` under the folder."""
    def silenced(index, source):
        lines, at = source.split("\n"), _holds(ast.parse(source))[index].lineno - 1
        lines[at] = lines[at].replace("yield ", "yield from () and ")
        return "\n".join(lines)

    files = sorted(path.relative_to(root / PACKAGE).as_posix() for path in (root / PACKAGE / folder).rglob("*.py"))
    return [Mutation(file, f"no {ast.unparse(statement.value.value)}", partial(silenced, index), tests)
            for file in files for index, statement in enumerate(_holds(_parse(root, file)))]


def _parse(root, file):
    return ast.parse((root / PACKAGE / file).read_text(encoding="utf-8"))


def _lists(module):
    return {ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value.elts
            for node in module.body
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(node.value, (ast.Tuple, ast.List))}


def _holds(module):
    return [node for node in ast.walk(module)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield)
            and isinstance(node.value.value, ast.Call) and ast.unparse(node.value.value.func) == "Hold"]
