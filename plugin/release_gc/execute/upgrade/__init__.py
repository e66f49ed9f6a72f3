"""--upgrade and --apply, apart from the collector."""
