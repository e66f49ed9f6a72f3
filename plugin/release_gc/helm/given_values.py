"""Keeps the values that the user gave Helm out of our messages. Helm and charts quote what they reject."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from release_gc.helm.files import read_text
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.install_flags import Flag
from release_gc.helm.manifests import parse, split
from release_gc.model.errors import Refusal
from release_gc.model.fields import walk
from release_gc.model.wording import without_secrets

_IN_A_URL = re.compile(r"(?<=://)[^/\s]*@|(?<=\S)\?[^\s\"]*=[^\s\"]*")


def without_credentials(message: str) -> str:
    """Less each URL's user, password and query."""
    return _IN_A_URL.sub("", message)


def without_values(message: str, flags: Sequence[Flag], piped: str, public: str) -> str:
    """`piped` is a values file that Helm read from its input. What stands in `public` is no secret."""
    given = {*_in_document(piped), *(value for flag in flags for value in _values_of(flag))}
    forms = {form for value in given for form in (value, json.dumps(value, ensure_ascii=False)[1:-1])}
    hidden = [form for form in forms if form not in f"{public} true false null"]
    return without_secrets(without_credentials(message), [{"kind": "Secret", "stringData": dict(enumerate(hidden))}])


def _values_of(flag: Flag) -> Iterator[str]:
    value = flag.value or ""
    assigned = [part.partition("=")[2] or part for part in re.split(r"(?<!\\),", value)]
    if flag.name in ("--password", "--post-renderer-args"):
        yield value
    elif flag.name == "--values":
        yield from (each for path in value.split(",") for each in _in_document(_content(path)))
    elif flag.name == "--set-file":
        yield from map(_content, assigned)
    elif flag.name.startswith("--set"):
        for each in (value.partition("=")[2], *assigned):
            yield from (each, re.sub(r"\\(.)", r"\1", each.strip("{}")), *re.findall(r'"([^",:]+)"(?!:)', each))


def _in_document(content: str) -> list[str]:
    try:
        values = [value for _, source in split(content) for value in parse(source)]
    except ManifestError:
        return [line.split(": ", 1)[-1].strip(" \"'-") for line in content.splitlines()]
    return [str(value) for _, value in walk(values) if isinstance(value, (str, int)) and not isinstance(value, bool)]


def _content(path: str) -> str:
    with suppress(Refusal):
        return read_text(path) if os.path.isfile(path) else ""
    return ""
