"""Measuring: one module a section, in NumPy, against the probe protocol."""
