"""Views to PNG: one module a section."""
