"""Timings and accuracy figures: `python -m benchmarks.run`."""
