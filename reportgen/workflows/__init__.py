"""One command each, from start to finish."""
