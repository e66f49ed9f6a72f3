"""Reads a document's type and metadata without parsing its body, which is most of what a manifest costs.

The shortcut declines whatever it is not sure of, and a property test holds it to the full reader.
"""

from __future__ import annotations

import re
from itertools import islice

from release_gc.model.fields import Json, mapping, text
from release_gc.text.documents import load_yaml
from release_gc.text.limits import Allowance, TextError

_TOP_LINE = re.compile(r"\n(?=[^ \n#])(?!-[ \n])(?:([A-Za-z]\w*):(?=[ \n]))?")
_MOST_SECTIONS = 32
_HEAD = ("apiVersion", "kind", "metadata")


def read_head(source: str, allowance: Allowance) -> Json | None:
    """apiVersion, kind and metadata of a plain block-style document, or None."""
    sections = _sections(f"\n{source}\n")
    if sections is None or "items" in sections or not all(key in sections for key in _HEAD):
        return None
    try:
        head: Json = load_yaml("".join(sections[key] for key in _HEAD), allowance)
    except TextError:  # an alias to another section, say
        return None
    return head if text(head, "apiVersion") and text(head, "kind") and mapping(head, "metadata") else None


def _sections(source: str) -> dict[str, str] | None:
    """Each top-level key, with the text from there to the next."""
    source = source.replace("\r\n", "\n") if "\r" in source else source
    if any(odd_break in source for odd_break in "\r\x85\u2028\u2029"):
        return None
    keys = list(islice(_TOP_LINE.finditer(source), _MOST_SECTIONS))
    if len(keys) == _MOST_SECTIONS or not all(line[1] for line in keys):
        return None
    ends = [*(line.start() + 1 for line in keys[1:]), len(source)]
    sections = {line[1]: source[line.start() + 1 : end] for line, end in zip(keys, ends)}
    return sections if len(sections) == len(keys) else None
