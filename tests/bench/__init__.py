"""`make bench`: the zipapp beside kubectl on a filled control plane. docs/measurements.md has the method."""
