"""Build scripts; the Makefile runs them."""
