"""Whether YAML may hold one of some names, without parsing it. It errs towards yes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

_ODD_BYTES = b"\"',{}[]" + bytes(range(128, 256))
_BLANK_SEPARATORS = bytes.maketrans(_ODD_BYTES, b" " * len(_ODD_BYTES))
_LONGEST_NAME = 512
_PLAIN_NAME = re.compile(rf"[\w.:@-]{{1,{_LONGEST_NAME}}}", re.ASCII)
_HIDING_ESCAPE = re.compile(r"\\[xuU\r\n\x85\u2028\u2029]")
_FEW_NAMES = 20  # beyond this, splitting the text once is quicker than searching it for each
_PIECE = 1 << 18  # as words, a text takes ten times its size


def may_mention(source: str, names: frozenset[str]) -> bool:
    if "generateName" in source or ("\\" in source and _HIDING_ESCAPE.search(source)):
        return True
    return next(names_in(source, names), None) is not None


def names_in(source: str, names: frozenset[str]) -> Iterator[str]:
    """Those that the text may spell out, in one pass over it. A name that quoting could change always counts."""
    plain, odd = _sorted_out(names)
    yield from odd
    if len(plain) < _FEW_NAMES:
        yield from (name for name in map(bytes.decode, plain) if name in source)
        return
    for start in range(0, len(source), _PIECE):
        piece = source[start : start + _PIECE + _LONGEST_NAME].encode(errors="replace")
        yield from map(bytes.decode, plain.intersection(piece.translate(_BLANK_SEPARATORS).split()))


@lru_cache(maxsize=8)
def _sorted_out(names: frozenset[str]) -> tuple[frozenset[bytes], frozenset[str]]:
    odd = frozenset(name for name in names if not _PLAIN_NAME.fullmatch(name))
    return frozenset(name.encode() for name in names - odd), odd
