"""The pipeline from a frame and its boxes to posed CAD models."""
