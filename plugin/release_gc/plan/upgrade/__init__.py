"""Plans an upgrade: what Helm will drop, as items of an ordinary plan, and what changes hands."""
