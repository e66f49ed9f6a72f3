"""Turns each guard and each safety check off in turn, to show that some test notices."""
