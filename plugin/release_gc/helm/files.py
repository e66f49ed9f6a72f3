"""Reads the user's manifest files, as editors and shells really save them."""

from __future__ import annotations

import codecs
import re
import sys

from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import MOST_SLOW_CHARACTERS, is_json, parse, split, unwrap
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, text

MOST_BYTES = 256 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What Helm prints on stdout above the manifests of a chart from a registry.
_HELM_CHATTER = frozenset(("Pulled", "Digest"))
_OBJECT_KEY = re.compile(r"^(apiVersion|kind|metadata):", re.MULTILINE)
_USUAL_CAUSES = (
    ("^```", "take out the Markdown fence"),
    ("\xa0", "there is a no-break space, as in text from a web page"),
    ("^ *//", "JSON has no comments"),
    (r"\{\{", "render a chart's templates with helm template first"),
)


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


def read_objects(path: str) -> list[Json]:
    """Every object in a file, or in standard input for `-`. One bad document refuses them all."""
    content = ""
    try:
        content = read_text(path)
        objects = objects_in(content)
    except ManifestError as error:
        cause = _usual_cause(content, error.line)
        raise Refusal(f"cannot read {name_of(path)}, {error}{cause}; nothing was changed") from None
    if not objects:
        raise Refusal(f"{name_of(path)} holds no Kubernetes object; nothing was changed")
    return objects


def read_text(path: str) -> str:
    return _decode(_read(path))


def objects_in(manifest: str) -> list[Json]:
    objects = []
    for line, source in split(manifest):
        if len(source) > MOST_SLOW_CHARACTERS and not is_json(source):
            raise ManifestError("a YAML document over 3 MiB; save it as JSON, or as several documents", line)
        _refuse_joined_objects(source, line)
        for body in (item for value in parse(source, line) if value is not None for item in unwrap(value)):
            if isinstance(body, dict) and body.keys() <= _HELM_CHATTER:
                continue
            named = text(body, "metadata", "name") or text(body, "metadata", "generateName")
            if not (named and text(body, "apiVersion") and text(body, "kind")):
                raise ManifestError("not a Kubernetes object, which has apiVersion, kind and metadata.name", line)
            objects.append(body)
    return objects


def _usual_cause(content: str, line: int) -> str:
    nearby = "\n".join(content.split("\n", line)[max(line - 2, 0) : line])
    return next((f" ({cause})" for sign, cause in _USUAL_CAUSES if re.search(sign, nearby, re.MULTILINE)), "")


def _refuse_joined_objects(source: str, line: int) -> None:
    """YAML would read files that were joined with cat as the last of them alone."""
    keys = list(_OBJECT_KEY.finditer(source))
    if len(keys) >= 6 and len({key[1] for key in keys[3:6]}) == 3:
        line += source.count("\n", 0, keys[3].start())
        raise ManifestError("another object begins here; put a line with --- before it", line)


def _read(path: str) -> bytes:
    if path == "-" and sys.stdin is None:
        raise Refusal("cannot read standard input: it is closed")
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Refusal(f"cannot read {name_of(path)}: {error.strerror}") from None
    if len(raw) > MOST_BYTES:
        raise Refusal(f"{name_of(path)} is larger than {MOST_BYTES >> 20} MiB")
    return raw


def _decode(raw: bytes) -> str:
    unmarked = "utf-16-le" if raw[1:4:2] == b"\0\0" else "utf-16-be" if raw[0:3:2] == b"\0\0" else "utf-8"
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), unmarked)
    try:
        decoded = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ManifestError(f"not {encoding.upper()} text; save it as UTF-8", line) from None
    # Files that were joined with cat keep a byte-order mark each.
    return decoded.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").removeprefix("\ufeff")
