"""Audit a trained attention forecaster, and test whether its explanations mean anything."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError

if TYPE_CHECKING:
    from reportgen.auditing import audit
    from reportgen.comparing import compare
    from reportgen.output.reading import read
    from reportgen.output.writing import write
    from reportgen.results import Results

__all__ = ["InputError", "Results", "audit", "compare", "read", "write"]

_HOMES = {
    "audit": "auditing",
    "compare": "comparing",
    "read": "output.reading",
    "write": "output.writing",
    "Results": "results",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `reportgen --help` loads next to nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)
