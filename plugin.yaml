# Helm 3.14 to 4 all load this, so it has no apiVersion, platformHooks or args.
name: release-gc
version: 0.1.0
usage: find and remove what a release left behind
description: Find and remove what a Helm release left behind
platformCommand:
  - os: linux
    command: $HELM_PLUGIN_DIR/dist/release-gc.pyz
  - os: darwin
    command: $HELM_PLUGIN_DIR/dist/release-gc.pyz
hooks:
  install: sh "$HELM_PLUGIN_DIR/plugin/install.sh"
  update: sh "$HELM_PLUGIN_DIR/plugin/install.sh"
