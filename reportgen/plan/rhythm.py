"""How long a step and a season are, as the times and values show."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.timeline import Timeline, is_dated
from reportgen.results.common import Array
from reportgen.results.steps import YEAR, calendar_season, step_seconds, write_step

SEASONAL_DIP = 0.8  # of the change over some shorter lag


def read_step(windows: Windows, timeline: Timeline) -> str | None:
    if not (is_dated(windows) and timeline.tick and timeline.tick >= 1):
        return None
    return write_step(round(timeline.tick), by_months=round(timeline.tick) % (YEAR // 12) == 0)


def read_season(step: str | None, values: Array | None) -> int | None:
    """The calendar's shortest cycle or else the lag at which `values`, (windows, steps), repeat themselves best."""
    if step:
        return calendar_season(step_seconds(step))
    if values is None or values.shape[1] < 4:
        return None
    lags = np.arange(1, min(values.shape[1] - 1, 400) + 1)
    change = np.array([np.abs(values[:, lag:] - values[:, :-lag]).mean() for lag in lags])
    dips = change < SEASONAL_DIP * np.maximum.accumulate(change)
    if not dips.any():
        return None
    # A multiple of the season dips as deep, so the first dip that comes close to the deepest is taken.
    # The longest lag is none, as the dip may go on beyond it.
    lowest_nearby = (change <= np.append(change[1:], -np.inf)) & (change <= np.append(np.inf, change[:-1]))
    found = lags[dips & lowest_nearby & (change <= 1.1 * change[dips].min())]
    return int(found[0]) if len(found) else None
