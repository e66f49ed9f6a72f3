"""Carries out an upgrade: what is done before Helm, after it, and if it fails."""
