"""Writes dist/release-gc.pyz. Helm's install hook runs this too, so it may need only shiv."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from tools import archives, dependencies
from tools.project import DIST, ROOT, SOURCE, ZIPAPP

LICENCE_FILE = re.compile(r"site-packages/(?P<package>[^/]+)\.dist-info/(?P<file>.*(LICEN[CS]E|COPYING|NOTICE).*)")


def run_shiv() -> dict[str, bytes]:
    """The files of shiv's archive."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, archive = Path(scratch, "ours"), Path(scratch, "shiv.pyz")
        shutil.copytree(SOURCE, ours / SOURCE.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        subprocess.run([sys.executable, "-m", "shiv", "--reproducible", "--uncompressed",
                        "--site-packages", str(dependencies.installed_folder()), "--site-packages", str(ours),
                        "--entry-point", "release_gc.cli.main:main", "--output-file", str(archive)], check=True)
        with zipfile.ZipFile(archive) as built:
            return {name: built.read(name) for name in built.namelist()}


def shiv_licence() -> bytes:
    (licence,) = (file for file in distribution("shiv").files or [] if file.name == "LICENSE")
    return licence.read_binary()


def nest_packages(files: dict[str, bytes]) -> dict[str, bytes]:
    """Python reads a zipapp's whole index at every start, so the packages become one entry. Licences stay in view."""
    packages = {name: content for name, content in files.items() if name.startswith("site-packages/")}
    rest = {name: content for name, content in files.items() if name not in packages}
    licences = {f"licenses/{found['package']}/{found['file']}": content
                for name, content in packages.items() if (found := LICENCE_FILE.fullmatch(name))}
    return {**rest, **licences, "site-packages.zip": archives.zipped(packages, zipfile.ZIP_STORED)}


def main() -> None:
    files = nest_packages(run_shiv())
    files["build-id"] = json.loads(files.pop("environment.json"))["build_id"].encode()
    files["LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files["licenses/shiv/LICENSE"] = shiv_licence()
    files.update({path.name: path.read_bytes() for path in (ROOT / "plugin" / "pyz").glob("*.py")})
    DIST.mkdir(exist_ok=True)
    archives.write_zipapp(ZIPAPP, files)


if __name__ == "__main__":
    main()
