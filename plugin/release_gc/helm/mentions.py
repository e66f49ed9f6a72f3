"""Whether YAML may hold one of some names, without parsing it. It errs towards yes."""

from __future__ import annotations

import re
from functools import lru_cache

_BLANK_SEPARATORS = str.maketrans(dict.fromkeys("\"',{}[]", " "))
_PLAIN_NAME = re.compile(r"[\w.:@-]+")
_HIDING_ESCAPE = re.compile(r"\\[xuU\r\n\x85\u2028\u2029]")
_FEW_NAMES = 20  # beyond this, splitting the text once is quicker than searching it for each


def may_mention(source: str, names: frozenset[str]) -> bool:
    if _HIDING_ESCAPE.search(source) or "generateName" in source:
        return True
    if len(names) < _FEW_NAMES or not _are_plain(names):
        return any(not _PLAIN_NAME.fullmatch(name) or name in source for name in names)
    return not names.isdisjoint(source.translate(_BLANK_SEPARATORS).split())


@lru_cache(maxsize=8)
def _are_plain(names: frozenset[str]) -> bool:
    return all(map(_PLAIN_NAME.fullmatch, names))
