"""Reads a document's type and name without parsing its body, which is most of what a manifest costs.

The shortcut declines whatever it is not sure of, and a property test holds it to the full reader.
"""

from __future__ import annotations

import re

from release_gc.helm import go_yaml
from release_gc.model.fields import Json

_TOP_LINE = re.compile(r"\n(?=[^ \n#])(?:([A-Za-z]\w*):(?=[ \n])|(-[ \n]))?")
_ODD_BREAK = re.compile("[\r\x85\u2028\u2029]")
_WORD = r"""(?:([A-Za-z][\w./:-]*[\w]|[A-Za-z])|"([^"\\\n]*)"|'([^'\n]*)')"""
_SCALAR_SECTION = re.compile(rf" +{_WORD} *\n(?: *(?:#.*)?\n)*")
_VALUE = re.compile(_WORD)
# A key with nothing, or with a value that ends on its line and opens nothing.
_SIMPLE_LINE = re.compile(r"""( +)([\w./-]+):(?: +(\w[^\t#]*|"[^"\\]*"|'[^']*'|\{\}))?""")
_IDENTITY = ("name", "namespace", "generateName")


def read_head(source: str) -> Json | None:
    """apiVersion, kind and the identifying metadata of a plain block-style document, or None."""
    sections = _sections(f"\n{source}\n")
    if sections is None or "items" in sections or not {"apiVersion", "kind", "metadata"} <= sections.keys():
        return None
    api_version, kind = (_word(_SCALAR_SECTION.fullmatch(sections[key])) for key in ("apiVersion", "kind"))
    if api_version is None or kind is None:
        return None
    metadata = _simple_metadata(sections["metadata"]) or _parsed_metadata(sections["metadata"])
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata} if metadata else None


def _sections(source: str) -> dict[str, str] | None:
    """The text under each top-level key."""
    source = source.replace("\r\n", "\n")
    if ("\r" in source or not source.isascii()) and _ODD_BREAK.search(source):
        return None
    keys = [line for line in _TOP_LINE.finditer(source) if not line[2]]
    if not all(line[1] for line in keys):
        return None
    ends = [*(line.start() + 1 for line in keys[1:]), len(source)]
    sections = {line[1]: source[line.end() : end] for line, end in zip(keys, ends)}
    return sections if len(sections) == len(keys) else None


def _word(match: re.Match[str] | None) -> str | None:
    if match is None or match[1] in go_yaml.NOT_STRINGS:
        return None
    return match[1] or match[2] or match[3] or ""


def _simple_metadata(section: str) -> Json | None:
    first, *lines = section.split("\n")
    if first.strip(" "):
        return None
    found: Json = {}
    indent = ""
    for line in lines:
        if not line.strip(" ") or line.lstrip(" ").startswith("#"):
            continue
        match = _SIMPLE_LINE.fullmatch(line.rstrip(" "))
        if match is None:
            return None
        indent = indent or match[1]
        if match[1] == indent and match[2] in _IDENTITY:
            found[match[2]] = _word(_VALUE.fullmatch(match[3] or ""))
    return None if None in found.values() else found


def _parsed_metadata(section: str) -> Json | None:
    if len(section) > 65536:
        return None
    try:
        metadata = go_yaml.load(f"metadata:{section}")["metadata"]
    except go_yaml.ManifestError:  # an alias to another section, say
        return None
    return metadata if isinstance(metadata, dict) else None
