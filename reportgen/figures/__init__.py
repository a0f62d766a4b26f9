"""Results to PNG: one module a section, drawn from the results alone."""
