"""PyYAML, taught to read what Go's YAML reads, and to refuse what would exhaust us.

It has no dates and no base 60, it takes tabs that do not indent, repeated anchors and unknown tags, and
it caps how far aliases may expand.
"""

# PyYAML's stubs leave its scanner untyped.
# mypy: disable-error-code="no-untyped-call"

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import yaml

MOST_NODES = 500_000
_DEEPEST_FLOW = 100  # the scanner's time grows with the square of this
_TAG = "tag:yaml.org,2002:"
_BREAKS = "\r\n\x85\u2028\u2029"
_TRUE = ("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON")
_FALSE = ("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF")
NOT_STRINGS = frozenset((*_TRUE, *_FALSE, "null", "Null", "NULL"))
_QUOTED = re.compile(r"""(['"])(?:\\.|[^\\])*?\1""")
_SYNTAX = re.compile(r"'(?:<[a-z ]+>|[-:,?\[\]{}]|\\t)'")
# PyYAML notices these mistakes only lines later, and remembers where they began.
_NOTICED_LATE = ("while scanning a simple key", "while scanning a quoted scalar")


class ManifestError(Exception):
    """Text that is not a manifest. The message never quotes it, since it may hold a Secret."""

    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem, self.line = problem, line


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    yaml_constructors: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    ESCAPE_REPLACEMENTS: ClassVar[dict[str, str]] = {**yaml.SafeLoader.ESCAPE_REPLACEMENTS, "'": "'"}  # type: ignore[misc]

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._nodes = 0  # as if every alias were written out
        self._anchored_sizes: dict[str, int] = {}

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
        length = 0
        while self.peek(length) in " \t":
            length += 1
        blanks = self.prefix(length)
        self.forward(length)
        if self.peek() in _BREAKS:
            return super().scan_plain_spaces(indent, start_mark)
        return [blanks] if blanks else []

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_indicators(start_mark)

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> None:
        with self._tabs_as_spaces():
            super().scan_block_scalar_ignored_line(start_mark)

    @contextmanager
    def _tabs_as_spaces(self) -> Iterator[None]:
        peek = self.peek
        vars(self)["peek"] = lambda index=0: peek(index).replace("\t", " ")
        try:
            yield
        finally:
            del vars(self)["peek"]

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        if self.flow_level >= _DEEPEST_FLOW:
            raise yaml.MarkedYAMLError(problem="nested too deeply")
        super().fetch_flow_collection_start(token_class)

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, IndexError):
            raise yaml.MarkedYAMLError(problem="a value does not fit its tag", problem_mark=node.start_mark) from None

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        before = self._nodes
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in self.anchors:  # one with no size yet contains itself
                self._nodes += self._anchored_sizes.get(event.anchor, MOST_NODES + 1)
        else:
            self._nodes += 1 + len(getattr(event, "value", "")) // 64
            self.anchors.pop(event.anchor, None)
            self._anchored_sizes.pop(event.anchor, None)
        if self._nodes > MOST_NODES:
            raise yaml.MarkedYAMLError(problem="the document is too large once its aliases are expanded")
        node = super().compose_node(parent, index)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchored_sizes[event.anchor] = self._nodes - before
        return node


def _by_shape(loader: _Loader, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        pairs = loader.construct_mapping(node, deep=True).items()
        return {key if isinstance(key, str) else json.dumps(key): value for key, value in pairs}
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return node.value


for _name, _pattern in (
    ("null", "~|null|Null|NULL|"),
    ("merge", "<<"),
    ("bool", "|".join(_TRUE + _FALSE)),
    ("int", r"[-+]?(?:0b[01]+|0x[0-9a-fA-F]+|0[0-7]*|[1-9][0-9_]{0,30})"),
    ("float", r"[-+]?(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]{1,2})?"),
):
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "null", lambda loader, node: None)
_Loader.add_constructor(_TAG + "bool", lambda loader, node: node.value in _TRUE)
_Loader.yaml_constructors[_TAG + "int"] = _Loader.construct_yaml_int
_Loader.yaml_constructors[_TAG + "float"] = _Loader.construct_yaml_float
_Loader.yaml_constructors[None] = _by_shape


def load(source: str) -> Any:
    """One YAML document."""
    try:
        loader = _Loader(source)
    except yaml.reader.ReaderError as error:
        raise ManifestError("a control character", source.count("\n", 0, error.position) + 1) from None

    def failure(problem: str, mark: Any) -> ManifestError:
        return ManifestError(problem, source.count("\n", 0, mark.index) + 1)

    try:
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if error.context in _NOTICED_LATE else error.problem_mark
        problem = _QUOTED.sub(lambda part: part[0] if _SYNTAX.fullmatch(part[0]) else "(hidden)", error.problem or "")
        raise failure(problem or "not valid YAML", mark or loader.get_mark()) from None
    except RecursionError:
        raise ManifestError("nested too deeply") from None
    except (ValueError, OverflowError):
        raise failure("an escape is out of range", loader.get_mark()) from None
