"""What objects and manifests say, worked out once for the rules and guards that share it."""
