"""From flags and the environment to Settings; the question; the exit status."""
