"""Helm's records, its manifests, and the helm program."""
