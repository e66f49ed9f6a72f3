"""What can be the name of a namespace or of a release."""

from __future__ import annotations

import re

_NAMESPACE = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_RELEASE = r"[A-Za-z0-9]([-\w.]{0,251}[A-Za-z0-9])?"


def is_namespace(text: str) -> bool:
    return bool(re.fullmatch(_NAMESPACE, text))


def is_release(text: str) -> bool:
    """NAME or NAMESPACE/NAME."""
    return bool(re.fullmatch(f"({_NAMESPACE}/)?{_RELEASE}", text, re.ASCII))
