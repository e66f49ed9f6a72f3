"""Decides what may go, and why. No I/O: what it lacks, it asks for through the View."""
