"""Headless 9-DoF CAD alignment: model, training, evaluator and command line."""
