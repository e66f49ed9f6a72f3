"""Writes the archive that krew installs, and fills in its manifest."""

import hashlib
import json
from pathlib import Path
from string import Template

from tools import archives
from tools.project import DIST, ROOT, ZIPAPP

HERE = Path(__file__).resolve().parent
COMPLETER = "kubectl_complete-release_gc"


def build(version: str, download_url: str, homepage: str) -> list[Path]:
    """With no `download_url` the manifest names only the file, which is enough for `krew install --archive`."""
    archive, manifest = DIST / "release-gc.tar.gz", DIST / "release-gc.yaml"
    archives.write_tarball(archive, {"kubectl-release_gc": ZIPAPP, COMPLETER: HERE / COMPLETER,
                                     "LICENSE": ROOT / "LICENSE"})
    uri = f"{download_url.rstrip('/')}/{archive.name}" if download_url else archive.name
    template = Template((HERE / "release-gc.template.yaml").read_text())
    manifest.write_text(template.substitute(version=version, uri=json.dumps(uri), homepage=json.dumps(homepage),
                                            sha256=hashlib.sha256(archive.read_bytes()).hexdigest()))
    return [archive, manifest]
