"""Section 7."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, Estimate, Stream, record
from reportgen.results.findings import Finding
from reportgen.views.features import FeatureRows, Leader, PastMap, by_row, feature_rows, leader, past_map, without


@record
class ByLag:
    cells: PastMap
    totals: Array  # (lookback,) over all features
    peak_lag: int
    peak_share: float | None  # None if the past is ignored
    even_share: float


@record
class SaliencyView:
    top: Leader | None
    blind: list[str]  # without a gradient
    undefined: tuple[str, ...]
    constant: list[str]
    learned: Finding
    by_stream: dict[Stream, Leader]
    pairs: int
    rows: FeatureRows
    bars: list[Estimate | None]
    by_lag: ByLag | None


def saliency_view(results: Results) -> SaliencyView:
    scaled, rows, past = results.scaled_saliency, feature_rows(results), results.saliency.past
    steady = {feature.name for feature in results.features if not feature.deviation}
    leaders = {stream: found for stream in results.effects.streams if (found := leader(results, scaled, stream))}
    top = leader(results, scaled)
    return SaliencyView(
        top=top,
        blind=[name for name in without(results, scaled) if name not in results.saliency.undefined],
        undefined=results.saliency.undefined,
        constant=[driver.name for driver in results.ranked() if not driver.members and driver.name in steady],
        learned=results.finding("depends-on-weights"),
        by_stream=dict(sorted(leaders.items(), key=lambda item: -item[1].score.value)),
        pairs=results.saliency.pairs,
        rows=rows,
        bars=by_row(scaled, rows),
        by_lag=_by_lag(results, past) if top and past is not None else None,
    )


def _by_lag(results: Results, past: Array) -> ByLag:
    scaled = past * np.array([feature.deviation for feature in results.features if feature.stream == "dynamic"])
    totals = np.nansum(scaled, axis=1)
    used = results.conclusion.history != "ignored" and totals.any()
    share = float(totals.max() / totals.sum()) if used else None
    return ByLag(past_map(results, scaled), totals, len(totals) - int(totals.argmax()), share, 1 / len(totals))
