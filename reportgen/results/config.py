"""What the user declared and chose. Stored with the results, so that a verdict never depends on later defaults."""

from dataclasses import field
from typing import Literal, TypeVar

from reportgen.results.common import Array, Tier, record

Values = TypeVar("Values", float, Array)


@record
class Thresholds:
    """Every number that turns a measurement into a word. docs/methods.md gives the reasons."""

    matters: float = 0.02
    high_tier: float = 0.2
    flat_entropy: float = 0.98
    head_similarity: float = 0.95
    selection_agreement: float = 0.8
    top_tier: float = 0.5
    method_agreement: float = 0.1
    completeness: float = 0.03
    random_similarity: float = 0.8
    leak_r2: float = 0.999
    drift: float = 0.5
    coverage_gap: float = 0.05
    quantile_crossing: float = 0.01
    forecast_variation: float = 0.01
    significance: float = 0.05
    contrast_distance: float = 0.02


@record
class Units:
    unit: str = ""
    offset: float = 0.0
    scale: float = 1.0

    def real(self, values: Values) -> Values:
        return self.offset + self.scale * values


@record
class Target(Units):
    name: str = "target"
    past: str | None = None  # the dynamic feature that holds the target's history
    season: int | None = None  # steps in one season, for the seasonal naive baseline


@record
class Names:
    static: tuple[str, ...] | None = None
    dynamic: tuple[str, ...] | None = None
    future: tuple[str, ...] | None = None


@record
class Config:
    """The contents of audit.toml."""

    title: str = "Forecast model audit"
    owner: str = ""
    purpose: str = ""
    split: str = ""
    notes: tuple[str, ...] = ()
    step: str | None = None
    paper: Literal["a4", "letter"] = "a4"
    lookback: int | None = None
    quantiles: tuple[float, ...] | None = None
    include_windows: bool = True
    target: Target = field(default_factory=Target)
    names: Names = field(default_factory=Names)
    features: dict[str, Units] = field(default_factory=dict)
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    expect: dict[str, Tier] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)

    def units_of(self, feature: str) -> Units:
        return self.features.get(feature, self.target if feature == self.target.past else Units())

    def expected(self, feature: str) -> Tier | None:
        """The tier declared for a feature, or else for its group."""
        owners = [feature, *(group for group, members in self.groups.items() if feature in members)]
        return next((self.expect[name] for name in owners if name in self.expect), None)

    def step_length(self) -> tuple[int, str] | None:
        """The time between steps as a count and a unit, such as (15, "min")."""
        if self.step is None:
            return None
        unit = self.step.lstrip("0123456789")
        return int(self.step.removesuffix(unit)), unit


@record
class Settings:
    """The options of one run."""

    windows: int | None = 256  # None: all
    all_steps: bool = False
    baseline: Literal["mean", "zeros"] = "mean"
    output_index: int = 0
    quantile: float | None = None
    seed: int = 0
