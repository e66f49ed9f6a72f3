"""YAML and JSON as Go programs read them, within limits. Manifests and kubeconfigs are both written in it."""
