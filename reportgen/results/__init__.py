"""Frozen dataclasses, one module a section: all that a report shows, and all that an archive stores."""

from reportgen.results.audit import Evidence, Results

__all__ = ["Evidence", "Results"]
