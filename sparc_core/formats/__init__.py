"""One module for each outside file format; their conventions go no further."""
