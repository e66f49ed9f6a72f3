"""Decides what --remember stores: enough of each release that the rules can do without Helm's records."""
