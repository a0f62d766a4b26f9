"""Section 4."""

from reportgen.results import Results
from reportgen.results.attention import Attention
from reportgen.results.common import Array, record
from reportgen.views.attention import (
    HeadGrid,
    LayerView,
    RowProfiles,
    head_grid,
    layer_view,
    relative,
    row_profiles,
    single_window,
)

MOST_LAYERS = 3


@record
class CrossMaps:
    window: HeadGrid  # or, if single windows are private, the mean
    of_one_window: bool
    window_peak: int  # the key with the most weight
    mean: Array  # (rows, keys) ratios, over windows and heads
    chosen_rows: RowProfiles
    mean_peak: int
    mean_lowest: float  # of the keys' ratios, over all rows
    mean_highest: float


@record
class CrossView:
    layers: list[LayerView]
    shown: list[tuple[LayerView, CrossMaps | None]]  # no maps for a single key
    several: bool


def cross_view(results: Results) -> CrossView:
    layers = [layer_view(results, studied) for studied in results.cross]
    shown = [
        (view, None if view.studied.entropy is None else _maps(results, view.studied)) for view in layers[:MOST_LAYERS]
    ]
    return CrossView(layers, shown, len(layers) > 1)


def _maps(results: Results, studied: Attention) -> CrossMaps:
    layer, single = studied.layer, single_window(results, studied)
    window, mean = (
        head_grid(results, layer, studied.mean if single is None else single),
        relative(layer, studied.mean.mean(axis=0, dtype="f8")),
    )
    by_key = mean.mean(axis=0)
    return CrossMaps(
        window=window,
        of_one_window=single is not None,
        window_peak=int(window.ratios.mean(axis=(0, 1)).argmax()),
        mean=mean,
        chosen_rows=row_profiles(studied, 3),
        mean_peak=int(by_key.argmax()),
        mean_lowest=float(by_key.min()),
        mean_highest=float(by_key.max()),
    )
