apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: release-gc
spec:
  version: v${version}
  homepage: ${homepage}
  shortDescription: Find and remove what a Helm release left behind
  description: |
    Shows the hooks, kept objects, CRDs, webhooks, Leases and claims that a
    Helm release left in the cluster, says why each belongs to it, and removes
    them after a question and a backup.
  caveats: |
    This plugin needs python3, version 3.9 or later, on your PATH.

    krew does not link completion programs. For completion, run:
      cd "$${KREW_ROOT:-$$HOME/.krew}" && cp store/release-gc/v${version}/kubectl_complete-release_gc bin/
  platforms:
    - selector:
        matchExpressions:
          - {key: os, operator: In, values: [darwin, linux]}
      uri: ${uri}
      sha256: "${sha256}"
      bin: kubectl-release_gc
