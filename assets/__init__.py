"""Files that ship with SPARC: weights, the built-in room and icons."""
