"""Starts release-gc from the zipapp, unpacking it on the first run.

shiv's own start-up imports and reads enough to triple the time of `--help`, and fails on a read-only home.
So shiv is called only to unpack, and later runs go straight to the unpacked copy.
"""

import os
import stat
import sys
import zipimport

ARCHIVE = os.path.dirname(__file__)


def launch() -> int:
    try:
        sys.path[0] = os.path.join(unpacked_copy(), "site-packages")
    except OSError as error:
        print(f"release-gc: cannot unpack itself ({error}); set SHIV_ROOT to a writable folder", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130

    from release_gc.cli.main import main

    return main()


def unpacked_copy() -> str:
    build = zipimport.zipimporter(ARCHIVE).get_data("build-id").decode()
    # Each Python version gets its own copy, since bytecode is only written while unpacking.
    name = f"{build[:16]}-{sys.implementation.cache_tag}"
    if chosen := os.environ.get("SHIV_ROOT"):
        return unpack(os.path.join(chosen, name))
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    try:
        if not os.path.isabs(caches):
            raise FileNotFoundError("no home folder")
        return unpack(os.path.join(caches, "release-gc", "zipapp", name))
    except OSError:
        return unpack(os.path.join(private_temporary_folder(), name))


def private_temporary_folder() -> str:
    """Code is run from here, so nobody else may have been able to write to it."""
    import tempfile

    folder = os.path.join(tempfile.gettempdir(), f"release-gc-{os.getuid()}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder


def unpack(target: str) -> str:
    if not os.path.isdir(target):
        import io
        import zipfile
        from pathlib import Path

        from _bootstrap import extract_site_packages

        packages = zipimport.zipimporter(ARCHIVE).get_data("site-packages.zip")
        # It takes a lock, and the folder appears only once it is complete.
        with zipfile.ZipFile(io.BytesIO(packages)) as archive:
            extract_site_packages(archive, Path(target), compile_pyc=True, compile_workers=1)
    return target
