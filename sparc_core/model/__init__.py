"""Tokens, networks and the refinement loop."""
