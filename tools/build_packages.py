"""Writes the rest of dist/ around the zipapp: the krew and Helm packages, the wheel, and their checksums."""

import argparse
import hashlib
import subprocess
import sys
from pathlib import Path

from krew import package as krew
from tools import archives
from tools.project import DIST, ROOT, ZIPAPP, version

# They keep their places, so that one plugin.yaml serves a checkout and the archive.
HELM_FILES = ["plugin.yaml", "completion.yaml", "plugin.complete", "plugin/install.sh", "dist/release-gc.pyz",
              "LICENSE"]


def build_helm_archive(number: str) -> Path:
    target = DIST / f"helm-release-gc-{number}.tgz"
    archives.write_tarball(target, {name: ROOT / name for name in HELM_FILES})
    return target


def build_wheel(number: str) -> Path:
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(DIST)],
                   cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return DIST / f"release_gc-{number}-py3-none-any.whl"


def write_checksums(packages: list[Path]) -> None:
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in sorted(packages)]
    (DIST / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--download-url", default="", help="the address of the folder where dist/ will be published")
    download_url = parser.parse_args().download_url
    number = version()
    write_checksums([ZIPAPP, *krew.build(number, download_url), build_helm_archive(number), build_wheel(number)])


if __name__ == "__main__":
    main()
