"""CAD models, their libraries and the built-in furniture."""
