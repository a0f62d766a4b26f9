"""Audit a trained attention forecaster, and test whether its explanations mean anything."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError

if TYPE_CHECKING:
    from reportgen.archive.files import read
    from reportgen.comparison.compare import compare
    from reportgen.data.tables.frame_windows import windows
    from reportgen.figures.gallery import figure
    from reportgen.output.formats import write
    from reportgen.output.notebook import frames, metrics
    from reportgen.results import Results
    from reportgen.workflows.audit import audit
    from reportgen.workflows.evaluate import evaluate
    from reportgen.workflows.fit import fit

__all__ = [
    "InputError",
    "Results",
    "audit",
    "compare",
    "evaluate",
    "figure",
    "fit",
    "frames",
    "metrics",
    "read",
    "windows",
    "write",
]

_HOMES = {
    "audit": "workflows.audit",
    "compare": "comparison.compare",
    "evaluate": "workflows.evaluate",
    "figure": "figures.gallery",
    "fit": "workflows.fit",
    "frames": "output.notebook",
    "metrics": "output.notebook",
    "read": "archive.files",
    "windows": "data.tables.frame_windows",
    "write": "output.formats",
    "Results": "results",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `reportgen --help` loads next to nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)
