"""Results to files. Nothing here imports a framework."""
