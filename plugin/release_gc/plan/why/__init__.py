"""--why: one object, found, traced to a release, and judged."""
