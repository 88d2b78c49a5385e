"""Parametric furniture for the nine classes, in metres, standing on y = 0."""
