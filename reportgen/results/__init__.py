"""Frozen dataclasses, one module a section: all that a report shows, and all that an archive stores."""

from reportgen.results.audit import Results

__all__ = ["Results"]
