"""Timestamps as seconds since the epoch, where 0 means unset."""

from __future__ import annotations

import re
import time
from datetime import datetime
from functools import lru_cache

_RFC_3339 = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:\d\d)")


@lru_cache(maxsize=4096)
def parse_time(stamp: str) -> float:
    match = _RFC_3339.fullmatch(stamp)
    try:
        moment = datetime.fromisoformat(match[1] + match[2].replace("Z", "+00:00")).timestamp() if match else 0.0
    except (ValueError, OverflowError):
        return 0.0
    return max(moment, 0.0)  # Go writes an unset time as the year 1


def format_time(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def format_span(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"
