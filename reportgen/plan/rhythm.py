"""Which input holds the target's past, and how long a step and a season are: as declared, or as the values show."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import Timeline, is_dated, usual_tick
from reportgen.results.common import Array, record
from reportgen.results.config import Units
from reportgen.results.steps import YEAR, calendar_season, step_seconds, write_step

SAMPLED = 512
FEWEST = 10  # windows, from which anything is read
EXACT = 1e-3  # of the target's standard deviation
SEASONAL_DIP = 0.8  # of the change over some shorter lag


@record
class OwnPast:
    """The past input that continues into the target."""

    column: int
    to_target: Units  # from its values to the model's target values
    tick: float | None = None  # the time between steps, if the match shows it


def find_own_past(windows: Windows, timeline: Timeline, output: int, declared: int | None) -> OwnPast | None:
    """A declared column needs no evidence, but the values may still show that it is scaled unlike the target."""
    if windows.target is None or len(windows) < FEWEST:
        return None
    columns = np.arange(windows.inputs["dynamic"].shape[2]) if declared is None else np.array([declared])
    if found := _seen_again(windows, timeline, windows.target[:, 0, output], columns):
        return found
    overlapping = timeline.chains and not timeline.chains.by_shape  # then a match would have been seen
    return None if overlapping or declared is not None else _continued(windows, windows.target[:, 0, output])


def _seen_again(windows: Windows, timeline: Timeline, first_target: Array, columns: Array) -> OwnPast | None:
    """A window's first target comes back in the past of the next window."""
    earlier, later = timeline.neighbours()
    place = timeline.chains.position if timeline.time is None and timeline.chains else timeline.time
    if place is not None and len(earlier):
        gaps = place[later] - place[earlier]
        usual = np.isclose(gaps, np.quantile(gaps, 0.5, method="lower"), rtol=0.11)
        earlier, later = earlier[usual], later[usual]
    chosen = evenly(len(earlier), SAMPLED)
    wanted = first_target[earlier[chosen]].astype("f8")
    if len(wanted) < FEWEST or not np.ptp(wanted):
        return None
    past = windows.inputs["dynamic"][later[chosen]][:, ::-1, columns].astype("f8")  # newest first
    centred = past - past.mean(axis=0)
    fits = np.tensordot(wanted - wanted.mean(), centred, 1) / (np.linalg.norm(centred, axis=0).clip(1e-300))
    fits /= np.linalg.norm(wanted - wanted.mean())
    back, column = np.unravel_index(np.round(fits, 9).argmax(), fits.shape)
    values = past[:, back, column]
    if fits[back, column] < 0.5:
        return None
    slope, intercept = np.polyfit(values, wanted, 1)
    for units in (Units(), Units(offset=float(intercept), scale=float(slope))):
        matching = np.abs(units.real(values) - wanted) <= EXACT * wanted.std()
        # Where two series meet in the file, a pair need not match. Runs of zeros match anywhere, and prove nothing.
        if min(matching.mean(), matching[wanted != np.median(wanted)].mean()) >= 0.9:
            return OwnPast(int(columns[column]), units, _tick(timeline, stride=int(back) + 1))
    return None


def _tick(timeline: Timeline, stride: int) -> float | None:
    earlier, later = timeline.neighbours()
    return None if timeline.time is None else usual_tick((timeline.time[later] - timeline.time[earlier]) / stride)


def _continued(windows: Windows, first_target: Array) -> OwnPast | None:
    """The step from an input's last value to the first target is just like that input's other steps."""
    rows = evenly(len(windows), SAMPLED)
    past, wanted = windows.inputs["dynamic"][rows].astype("f8"), first_target[rows, None]
    if past.shape[1] < 2:
        return None
    join = np.abs(wanted - past[:, -1]).mean(axis=0)
    usual = np.abs(np.diff(past, axis=1)).mean(axis=(0, 1))
    unrelated = np.abs(np.random.default_rng(0).permutation(wanted) - past[:, -1]).mean(axis=0)
    fitting = (0.6 * usual < join) & (join < 1.5 * usual) & (join < 0.6 * unrelated)
    return OwnPast(int(np.where(fitting, join, np.inf).argmin()), Units()) if fitting.any() else None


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
    lowest_nearby = (change <= np.append(change[1:], np.inf)) & (change <= np.append(np.inf, change[:-1]))
    return int(lags[dips & lowest_nearby & (change <= 1.1 * change[dips].min())][0])
