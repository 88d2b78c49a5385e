"""Frames, behind one interface."""
