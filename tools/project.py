"""Where things are, and the one version number."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"
SOURCE = ROOT / "plugin" / "release_gc"
ZIPAPP = DIST / "release-gc.pyz"


def version() -> str:
    """Helm reads plugin.yaml straight from a checkout, so that file repeats the number and is checked here."""
    (number,) = re.findall(r'^__version__ = "(.+)"$', (SOURCE / "__init__.py").read_text(), re.MULTILINE)
    if f"version: {number}" not in (ROOT / "plugin.yaml").read_text().splitlines():
        raise SystemExit(f"plugin.yaml must say 'version: {number}', as release_gc.__version__ does")
    return str(number)
