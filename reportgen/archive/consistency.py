"""Whether results that were read fit together. Matching hashes show only that the bytes are as someone wrote them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, get_args

import numpy as np

from reportgen.archive.container import ANOTHER_COPY
from reportgen.data import limits
from reportgen.errors import InputError, brief
from reportgen.report.report import Report
from reportgen.results import Results

# These may have gaps, but cannot be all gaps. Elsewhere, NaN marks what could not be measured.
MEASURED = ("by_step", "forecast", "actual", "mean", "example", "reference")


@contextmanager
def blamed_on(source: object) -> Iterator[None]:
    """For any work on results that were read: the code trusts its results, so wrong ones can raise nearly anything."""
    try:
        yield
    except InputError, MemoryError, OSError:
        raise
    except Exception as error:
        raise InputError(
            f"The results in {source} match their hashes, but no report can be made of them ({brief(error)}). "
            f"{ANOTHER_COPY}"
        ) from error


def check_consistent(results: Results) -> None:
    """Raises if sizes disagree, which could otherwise give a report that looks right, or if a view cannot be made."""
    scope = results.scope
    if not 0 <= scope.lookback <= limits.LOOKBACK:
        raise ValueError(f"the lookback is {scope.lookback}")
    datetime.fromisoformat(results.provenance.created)
    sizes = {"horizon": scope.horizon, "lookback": scope.lookback, "quantiles": len(scope.quantiles)}
    sizes |= {"features": len(scope.features), "past_features": len(scope.names("dynamic"))}
    for name, result in results.analyses.items():
        for path, part in _records(result, name):
            _check_shapes(part, path, dict(sizes))
    Report(results)


def _records(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Every dataclass in `value`, however deep."""
    if is_dataclass(value):
        yield path, value
        value = vars(value)
    if isinstance(value, Mapping | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _records(item, f"{path}.{key}")


def _check_shapes(part: Any, path: str, sizes: dict[str, int]) -> None:
    """An axis is a number, an attribute of the record, or a name, which has one size throughout the record."""
    for field in fields(part):
        value = getattr(part, field.name)
        axes = [axes for hint in (field.type, *get_args(field.type)) for axes in getattr(hint, "__metadata__", ())]
        if value is None or not axes:
            continue
        shape, names = np.shape(value), axes[0].split()
        for axis, size in zip(names, shape, strict=False):
            sizes.setdefault(axis, int(axis) if axis.isdigit() else attrgetter(axis)(part) if "." in axis else size)
        if shape != (expected := tuple(sizes.get(axis) for axis in names)):
            raise ValueError(f"{path}.{field.name} has shape {shape}, where {expected} belongs")
        if field.name in MEASURED and (np.isinf(value).any() or np.isnan(value).all()):
            raise ValueError(f"{path}.{field.name} holds NaN or infinity")
