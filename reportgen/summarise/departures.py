"""Section 9: the stretches of the period, with their times and errors."""

import numpy as np

from reportgen.measure.departures import Distances
from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.plan.timeline import is_dated
from reportgen.results.departures import Departures


def summarise_departures(plan: Plan, own: Forecasts, distances: Distances) -> Departures:
    stretches, mae = distances.stretches, own.window_mae
    times = plan.clock_moments()
    firsts, lasts = (np.asarray(times)[[rows[end] for rows in stretches]] for end in (0, -1))
    errors = None if mae is None else np.array([mae[rows].mean() for rows in stretches])
    return Departures(firsts, lasts, is_dated(plan.windows), errors, distances.layers)
