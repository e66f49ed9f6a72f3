"""Real programs, run as Pods of small charts, and what they leave behind."""
