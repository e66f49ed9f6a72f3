"""One document, from text to values and back."""

from __future__ import annotations

import json
import re
from typing import Any

from release_gc.text import full_yaml, quick_yaml
from release_gc.text.limits import Allowance
from release_gc.text.quick_scalars import Declined
from release_gc.text.scalars import LONGEST_NUMBER

# JSON takes these as they are, and YAML does not.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")


def load_yaml(source: str, allowance: Allowance | None = None) -> Any:
    """The first document of the text, which is the one that Go reads."""
    allowance = allowance or Allowance()
    try:
        return quick_yaml.load(source, allowance)
    except Declined:
        return full_yaml.load(source, allowance)


def as_json_and_yaml(value: Any) -> str:
    """JSON that is YAML too. Go's YAML rejects the pair of escapes that JSON would write for an emoji."""
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def _short_integer(digits: str) -> int:
    if len(digits) > 4 * LONGEST_NUMBER:  # an older Python would take minutes over a long one
        raise ValueError("a number is too long")
    return int(digits)


JSON_READER = json.JSONDecoder(parse_int=_short_integer)
