"""Archives whose bytes depend on their files' names and contents alone: no clock, owner, umask or listing order."""

import gzip
import io
import os
import tarfile
import zipfile
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path

# The earliest that a zip file can express.
TIMESTAMP = datetime(1980, 1, 1, tzinfo=timezone.utc)
SHEBANG = b"#!/usr/bin/env python3\n"


def zipped(files: Mapping[str, bytes], compression: int, prefix: bytes = b"") -> bytes:
    output = io.BytesIO()
    output.write(prefix)
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name, TIMESTAMP.timetuple()[:6])
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, compression)
    return output.getvalue()


def write_zipapp(target: Path, files: Mapping[str, bytes]) -> None:
    # Written aside and moved, so that a run in progress never sees half of it.
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    partial.write_bytes(zipped(files, zipfile.ZIP_DEFLATED, SHEBANG))
    partial.chmod(0o755)
    partial.replace(target)


def write_tarball(target: Path, files: Mapping[str, Path]) -> None:
    """A file that starts with #! is executable."""
    with gzip.GzipFile(target, "wb", mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        # Helm 3 does not create a file's folder unless the archive lists it.
        for folder in sorted({str(parent) for name in files for parent in Path(name).parents} - {"."}):
            entry = _tar_entry(folder, 0o755)
            entry.type = tarfile.DIRTYPE
            archive.addfile(entry)
        for name, path in sorted(files.items()):
            content = path.read_bytes()
            entry = _tar_entry(name, 0o755 if content.startswith(b"#!") else 0o644)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _tar_entry(name: str, mode: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.mode = mode
    entry.mtime = int(TIMESTAMP.timestamp())
    return entry
