"""The krew package."""
