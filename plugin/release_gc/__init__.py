"""Find what a Helm release left behind, and remove it."""

__version__ = "0.1.0"
