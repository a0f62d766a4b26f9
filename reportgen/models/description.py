"""The model as it really runs."""

import re
import traceback
from dataclasses import field
from typing import Literal

from reportgen.errors import LOG, InputError, brief
from reportgen.records import Stream, record

Role = Literal["encoder", "cross", "short", "long", "memory", "fusion", "other"]
Axis = Literal["lags", "mixed-scales", "decoder", "slots", "positions", "spans", "inputs"]
Span = tuple[int, int]  # the oldest and the newest lag. The last known step is 1, and the first forecast step 0
Framework = Literal["keras", "torch", "function"]


@record
class Quirk:
    """A way in which the model is not what its constructor call suggests. The templates word each code."""

    code: str
    asked: str = ""
    actual: str = ""


@record
class Replacement:
    """A component of a BaseAttentive that is not the library's own."""

    part: str  # the attribute that holds it
    kind: str  # the class name


@record
class Core:
    """One BaseAttentive inside the audited model, or the model itself."""

    owner: str  # empty for the model itself
    encoder: str  # hybrid, transformer or other
    stack: tuple[str, ...]
    selection: bool
    pooling: str  # last, average, flatten or other
    heads: int
    scales: tuple[int, ...]
    key_window: int | None
    future_in_encoder: bool
    quirks: tuple[Quirk, ...]
    replaced: tuple[Replacement, ...] = ()


@record
class Layer:
    """One call of an attention layer."""

    name: str
    role: Role
    heads: int
    rows: int
    keys: int
    row_axis: Axis
    key_axis: Axis
    key_lags: tuple[int, ...] | None = None
    visible_keys: tuple[float, ...] | None = None  # for each row, if a mask hides some: "uniform" is over the rest
    inert: Literal["one-key", "identical-slots", "identical-positions"] | None = None
    key_spans: tuple[Span | None, ...] | None = None  # None in an older audit, which has only `key_lags`
    key_inputs: tuple[str | None, ...] | None = None
    kept_rows: tuple[int, ...] | None = None  # if only some reach the forecast, or several folds do: each one's place
    all_rows: int | None = None  # in one fold, if there are `kept_rows`
    folds: int = 1  # series or patches that pass through it one by one
    kept_folds: int = 1  # those that reach the forecast. Their rows follow each other
    title: str | None = None

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def computed_rows(self) -> int:
        return self.all_rows or self.rows

    @property
    def spans(self) -> tuple[Span | None, ...] | None:
        return self.key_spans or (tuple((lag, lag) for lag in self.key_lags) if self.key_lags else None)

    @property
    def tokens(self) -> list[int]:
        """The keys that stand for neither a time nor an input, where others do."""
        meanings = [own for own in (self.spans, self.key_inputs) if own]
        return [key for key, own in enumerate(zip(*meanings, strict=True)) if not any(own)]

    @property
    def masked(self) -> bool:
        return self.visible_keys is not None


@record
class Shares:
    """Each part's covariance with the sum of all three, over that sum's variance. They add up to 1."""

    level: float
    linear: float
    core: float


@record
class SkipWrapper:
    """Forecast = the mean of one input's past + a linear map of that past + the core, times that past's spread."""

    feature: str  # that input
    windows: int  # on which the rest was measured
    shares: Shares | None  # None if the sum never varies
    floored: float | None  # share of the forecast values that were raised to the floor; None if there is no floor


@record
class Fingerprint:
    """A model's forecasts for made-up inputs or, if it shows no weights, their means over runs of the windows."""

    codes: dict[str, float]  # by stream and column: the value of each input that may be a code
    forecasts: tuple[float, ...]


@record
class Model:
    name: str
    kind: str  # the class name
    parameters: int
    outputs: int
    quantiles: tuple[float, ...]
    explained_quantile: float | None
    built_lookback: int | None = None  # None if the model does not record it
    verified_weights: int | None = None  # tensors matched against the file; None for a live model
    repairs: tuple[str, ...] = ()
    bias_vectors: int = 0
    initial_bias_vectors: int = 0  # still as the framework made them
    cores: tuple[Core, ...] = ()
    unreadable_layers: tuple[str, ...] = ()  # attention that runs but is not one map a window and head
    unlabelled_selection: bool = False  # a wrapper rearranges the features before a selection network sees them
    unread_selection: bool = False  # a selection network runs, but its weights were not found
    chosen_output: str | None = None  # the tensor taken as the forecast, if the model returns several
    last_steps: int | None = None  # of a sequence-to-sequence model's output, those that lie beyond the window
    flattened: tuple[Stream, ...] = ()  # streams of several steps and features that the model takes as one vector
    padding: dict[Stream, float] = field(default_factory=dict)  # the value by which the model knows a padded step
    framework: Framework = "keras"
    hashed: Literal["weights", "forecasts"] = "weights"  # what identifies it: forecasts, if it shows no weights
    skip_wrapper: SkipWrapper | None = None  # the layers that `fit` puts around its core
    arguments: dict[str, Stream] = field(default_factory=dict)  # what each named parameter of a function or module got
    fingerprint: Fingerprint | None = None
    architecture: str | None = None  # the hash of its file's config

    @property
    def partly_unread(self) -> bool:
        return bool(self.unreadable_layers) or any(core.replaced for core in self.cores)


# "attention", "gates" (ablation), "gradients", "integration", "random-weights" or "altered-inputs"; or else the
# analysis or check that failed as a whole.
Capability = str


@record
class Gap:
    """Why a capability could not be used."""

    reason: Literal["missing", "failed"]
    detail: str = ""  # the failure's own words
    ours: bool = False  # reportgen's own code failed, and the model had no part in it


def failure(error: BaseException, *, theirs: bool = False) -> Gap:
    """An audit names no folder, so paths in the error's words keep their last part only.

    It is the model's failure if that is known (`theirs`), or if it came through an adapter.
    """
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    theirs |= any(name.startswith(__package__) for name in modules)
    ours = not theirs and not isinstance(error, InputError | MemoryError)
    detail = re.sub(r"(?:[A-Za-z]:)?[\w.~-]*(?:[/\\][\w.~ -]*[\w.~-])+[/\\]", "", brief(error))
    LOG.debug("Part of the audit is left out, because of this:", exc_info=error)
    if ours:
        LOG.warning("A fault in reportgen cost the audit a part: %s", detail)
    return Gap("failed", "there was not enough memory" if isinstance(error, MemoryError) else detail, ours)
