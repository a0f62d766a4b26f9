"""The model as it really runs."""

from typing import Literal

from reportgen.results.common import record

Role = Literal["encoder", "cross", "short", "long", "memory", "fusion", "other"]
Axis = Literal["lags", "mixed-scales", "decoder", "slots", "positions"]


@record
class Quirk:
    """A way in which the model is not what its constructor call suggests. The templates word each code."""

    code: str
    asked: str = ""
    actual: str = ""


@record
class Core:
    """One BaseAttentive inside the audited model, or the model itself."""

    owner: str  # empty for the model itself
    encoder: str
    stack: tuple[str, ...]
    selection: bool
    pooling: str  # last, average or flatten
    heads: int
    scales: tuple[int, ...]
    key_window: int | None
    future_in_encoder: bool
    quirks: tuple[Quirk, ...]


@record
class Layer:
    """One call of a multi-head attention layer."""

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

    @property
    def masked(self) -> bool:
        return self.visible_keys is not None


@record
class Model:
    name: str
    kind: str  # the class name
    parameters: int
    outputs: int
    quantiles: tuple[float, ...]
    explained_quantile: float | None
    built_lookback: int | None  # None if the model does not record it
    verified_weights: int | None  # tensors matched against the file; None for a live model
    repairs: tuple[str, ...]
    bias_vectors: int
    initial_bias_vectors: int  # still as Keras made them
    cores: tuple[Core, ...]
    unreadable_layers: tuple[str, ...]  # attention that runs but is not one map a window and head
    unlabelled_selection: bool  # a wrapper rearranges the features before a selection network sees them
