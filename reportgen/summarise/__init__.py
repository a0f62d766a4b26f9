"""Means and intervals over any subset of the windows."""
