#!/bin/sh
# Helm's install and update hook. The archive holds the zipapp already; a checkout builds it here.
set -eu
cd "$HELM_PLUGIN_DIR"

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
  echo "release-gc: python3, version 3.9 or later, is needed on PATH" >&2
  exit 1
fi

if [ -d plugin/release_gc ]; then
  echo "Building release-gc"
  builder=$(mktemp -d)
  trap 'rm -rf "$builder"' EXIT
  python3 -m venv "$builder"
  "$builder/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps -r requirements/zipapp.txt
  "$builder/bin/python" -m tools.build_zipapp
fi
