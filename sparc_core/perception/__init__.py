"""Depth, normals and 2D detection from a photo."""
