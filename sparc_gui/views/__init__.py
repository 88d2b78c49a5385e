"""The views that draw poses, and in which poses are dragged."""
