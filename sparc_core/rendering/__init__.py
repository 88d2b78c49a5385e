"""Pictures without OpenGL, by ray casting."""
