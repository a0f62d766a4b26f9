"""Two forecasters, generated and trained from a seed: one flawed, one sound."""
