"""`make bench`: the zipapp beside kubectl on a filled control plane. docs/speed.md has the method."""
