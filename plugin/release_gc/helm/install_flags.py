"""Sorts the arguments that installed a chart by what they mean for rendering it. An unknown one is refused."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from release_gc.model.errors import UsageError

# A flag that ends in = takes a value. These choose the chart, or what it renders.
_SHAPING = """
    --values= --set= --set-string= --set-json= --set-literal= --set-file= --version= --devel --repo= --username=
    --password= --pass-credentials --ca-file= --cert-file= --key-file= --insecure-skip-tls-verify --plain-http --verify
    --keyring= --registry-config= --repository-config= --repository-cache= --content-cache= --api-versions=
    --kube-version= --is-upgrade --enable-dns --skip-schema-validation --post-renderer= --post-renderer-args=
    --no-hooks --skip-tests --skip-crds --show-only=
"""
# These only say how to install, so that the line that installed a release can be pasted whole.
_IDLE = """
    --install --create-namespace --wait --wait-for-jobs --timeout= --atomic --rollback-on-failure --cleanup-on-fail
    --force --force-replace --force-conflicts --server-side --take-ownership --replace --history-max= --description=
    --labels= --disable-openapi-validation --hide-notes --render-subchart-notes --reset-values --include-crds --output=
"""
_SHORT = {"-f": "--values", "-a": "--api-versions", "-s": "--show-only", "-i": "--install", "-l": "--labels"}
_NO_OLD_VALUES = "the values that the release had went with its history; give them with --values"
_NAMED_ALREADY = "NAME is the release's name"
_REFUSED = {
    "--output-dir": "Helm would write files",
    "--dependency-update": "Helm would write into the chart; run helm dependency build first",
    "--reuse-values": _NO_OLD_VALUES,
    "--reset-then-reuse-values": _NO_OLD_VALUES,
    "--generate-name": _NAMED_ALREADY,
    "--name-template": _NAMED_ALREADY,
}
_TAKES_VALUE = {word.rstrip("="): word.endswith("=") for word in (_SHAPING + _IDLE).split()}
_FLAG = re.compile(r"(--[a-z-]+)(?:=(.*))?|(-[a-zA-Z])(?:=?(.+))?", re.DOTALL)


class Flag(NamedTuple):
    name: str
    value: str | None = None

    @property
    def word(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


def for_rendering(arguments: Sequence[str]) -> list[Flag]:
    shaping = {word.rstrip("=") for word in _SHAPING.split()}
    return [flag for flag in _flags(arguments) if flag.name in shaping]


def _flags(arguments: Sequence[str]) -> Iterator[Flag]:
    """No message quotes a value, which may be a password."""
    words, previous = iter(arguments), "--"
    for word in words:
        match = _FLAG.fullmatch(word)
        if not match:
            raise UsageError(f"the argument after {previous} is not a flag of Helm's; quote a value that has spaces")
        name, value = (match[1], match[2]) if match[1] else (_SHORT.get(match[3], match[3]), match[4])
        if name not in _TAKES_VALUE:
            why = _REFUSED.get(name, "only Helm's flags for values, and for finding the chart, can follow --")
            raise UsageError(f"--chart cannot take {name}: {why}")
        if _TAKES_VALUE[name] and value is None and (value := next(words, None)) is None:
            raise UsageError(f"{name} needs a value")
        previous = f"the value of {name}" if _TAKES_VALUE[name] else name
        yield Flag(name, value)
