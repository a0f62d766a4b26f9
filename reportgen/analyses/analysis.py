"""What an analysis declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import field
from importlib import import_module, util
from types import ModuleType
from typing import TYPE_CHECKING, Any

from reportgen.config import Threshold
from reportgen.errors import InputError
from reportgen.models.description import Capability, Gap
from reportgen.records import record

if TYPE_CHECKING:
    from reportgen.analyses.audit import Audit


@record
class Requirement:
    reason: str  # the code under which an analysis that lacks it is absent
    holds: Callable[[Audit], object]


MODEL = Requirement("no-model", lambda audit: audit.model)
COVARIATES = Requirement("no-inputs", lambda audit: audit.backtest.covariates)
ACTUALS = Requirement("no-target", lambda audit: audit.backtest.actual is not None)
SINGLE_WINDOWS = Requirement("private", lambda audit: audit.config.include_windows)
INAPPLICABLE = (MODEL.reason, COVARIATES.reason)  # the checks of such an analysis are left out, not skipped
FAILED = "failed"  # why an analysis is absent, or a check skipped, if it raised or needs one that did


@record
class Absent:
    """What `compute` returns if only trying shows that the analysis does not apply."""

    reason: str


class RefusalError(InputError):
    """What `compute` raises to end the audit. Any other error costs only its own analysis."""


class NothingToShowError(Exception):
    """What a `View` raises if the report has no use for its result."""


@record
class Analysis:
    result: type[Any]
    requires: tuple[Requirement | type[Any], ...] = ()  # a type stands for that other analysis's result
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)  # besides those of its checks
    method: int = 1  # raise it when a stored number changes its meaning
    upgrades: tuple[Callable[[Any], None], ...] = ()  # each raises the stored result's JSON by one version, in place

    @property
    def name(self) -> str:
        return self.result.__module__.rpartition(".")[2]

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    def module(self, name: str) -> ModuleType | None:
        """A file of its folder. Each is imported only when needed, so that reading an audit loads no SciPy."""
        return optional_module(f"{self.result.__module__}.{name}")


def optional_module(name: str) -> ModuleType | None:
    return import_module(name) if util.find_spec(name) else None


def gap_reason(gaps: Mapping[Capability, Gap], *capabilities: Capability) -> str | None:
    """The code for the first of those capabilities that the model lacked, such as "gradients-failed"."""
    return next((f"{name}-{gaps[name].reason}" for name in capabilities if name in gaps), None)
