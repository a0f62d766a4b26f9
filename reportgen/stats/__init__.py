"""Means, intervals, tests and samples: one way of doing each."""
