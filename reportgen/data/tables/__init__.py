"""Read a long table, and cut it into forecast windows."""
