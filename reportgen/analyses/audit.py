"""An audit in progress: what an analysis may read, and the running of all of them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from reportgen.analyses.analysis import FAILED, MODEL, Absent, Analysis, RefusalError, Requirement
from reportgen.analyses.registry import ANALYSES
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.sample import Sample
from reportgen.backtest.scope import describe
from reportgen.config import Config, Settings
from reportgen.data.history import History
from reportgen.models.description import Capability, Gap, failure
from reportgen.results.audit import MissingResultError
from reportgen.results.scope import Scope

if TYPE_CHECKING:
    from reportgen.experiment.experiment import Experiment
    from reportgen.models.opening import Opened

Opener = Callable[[], AbstractContextManager["Opened"]]


@dataclass
class Audit:
    """Only `sample`, which holds the backtest, is needed. A model adds the analyses that must ask it."""

    sample: Sample
    config: Config
    settings: Settings
    model: Experiment | None = None
    training_log: History | None = None
    reruns: Mapping[str, Opener] = field(default_factory=dict)  # by what a message calls each
    gaps: dict[Capability, Gap] = field(default_factory=dict)
    outcomes: dict[str, Any] = field(default_factory=dict)  # each analysis's result, or `Absent`
    measurements: dict[object, Any] = field(default_factory=dict)  # of the functions that are `shared`

    @property
    def backtest(self) -> Backtest:
        return self.sample.backtest

    @cached_property
    def scope(self) -> Scope:
        return describe(self.sample)

    @property
    def experiment(self) -> Experiment:
        """For an analysis that requires a model."""
        assert self.model
        return self.model

    @property
    def covariates(self) -> Covariates:
        """For an analysis that requires covariates, or a model."""
        assert self.backtest.covariates
        return self.backtest.covariates

    def get[T](self, kind: type[T]) -> T | None:
        """Another analysis's result, computed now if need be. None if it is absent."""
        outcome = self.outcome(_analysis_of(kind))
        return outcome if isinstance(outcome, kind) else None

    def need[T](self, kind: type[T]) -> T:
        """The result of an analysis that the caller requires."""
        if (result := self.get(kind)) is None:
            raise MissingResultError(kind.__name__)
        return result

    def attempt[T](self, capability: Capability | None, offered: object, work: Callable[[], T]) -> T | None:
        """None if the model does not offer the work, or its code raises. That is noted under the capability, if any."""
        gap = Gap("missing")
        if offered:
            try:
                return work()
            except MissingResultError:
                raise
            except Exception as error:
                gap = failure(error)
        if capability:
            self.gaps.setdefault(capability, gap)
        return None

    def run(self) -> dict[str, Any]:
        """Every analysis's outcome. Those that ask the model go first, so that none of them runs on one thread."""
        for analysis in sorted(ANALYSES.values(), key=lambda own: MODEL not in own.requires):
            self.outcome(analysis)
        return {name: self.outcomes[name] for name in ANALYSES}

    def outcome(self, analysis: Analysis) -> Any:
        if analysis.name not in self.outcomes:
            self.outcomes[analysis.name] = self._unmet(analysis) or self._compute(analysis)
        return self.outcomes[analysis.name]

    def _unmet(self, analysis: Analysis) -> Absent | None:
        for required in analysis.requires:
            if isinstance(required, Requirement):
                if not required.holds(self):
                    return Absent(required.reason)
            elif isinstance(outcome := self.outcome(_analysis_of(required)), Absent):
                return outcome
        return None

    def _compute(self, analysis: Analysis) -> Any:
        module = analysis.module("compute")
        assert module
        # BLAS's and OpenMP's threads gain little on our own small sums, and stall each other on a busy machine.
        with nullcontext() if MODEL in analysis.requires else threadpool_limits(1):
            try:
                return module.compute(self)
            except RefusalError:
                raise
            except MissingResultError:
                pass  # the analysis that it needs has said why
            except Exception as error:
                self.gaps[analysis.name] = failure(error)
        return Absent(FAILED)


def _analysis_of(kind: type[Any]) -> Analysis:
    return next(analysis for analysis in ANALYSES.values() if analysis.result is kind)


def shared[T](measure: Callable[[Audit], T]) -> Callable[[Audit], T]:
    """For a measurement that several analyses draw on: it is made once in an audit."""

    @wraps(measure)
    def once(audit: Audit) -> T:
        if measure not in audit.measurements:
            audit.measurements[measure] = None  # which stays if it raises
            audit.measurements[measure] = (measure(audit),)
        if audit.measurements[measure] is None:
            raise MissingResultError(measure.__name__)
        return audit.measurements[measure][0]

    return once
