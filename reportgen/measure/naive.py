"""Forecasts that repeat the target's own earlier values."""

import numpy as np

from reportgen.plan.plan import Plan
from reportgen.plan.scale import Rows
from reportgen.plan.timeline import is_dated
from reportgen.plan.track import Track, spaced, step_keys
from reportgen.results.common import Array
from reportgen.results.steps import BY_MONTHS, WEEK, YEAR, split_step, step_seconds

MOSTLY_KNOWN = 0.5  # share of its values that the windows must hold for a longer season to be a baseline


def season_ago(plan: Plan, season: int) -> Array:
    """For each forecast step, the latest past step of the same phase, counting back from -1."""
    return (plan.rhythm.lead + np.arange(plan.horizon)) % season - season


def from_own_window(plan: Plan, track: Track, rows: Rows) -> dict[str, Array]:
    """In real units, shortest reach first."""
    if (past := track.real_past(rows)) is None:
        return {}
    season, forecasts = plan.rhythm.season, {"persistence": past[:, np.full(plan.horizon, -1)]}
    if season and 1 < season <= past.shape[1] and track.own_past and track.own_past.lead is not None:
        forecasts["seasonal"] = past[:, season_ago(plan, season)]
    return forecasts


def repeating_forecasts(plan: Plan) -> dict[str, Array]:
    """Seasons longer than the lookback come from other windows. Where those lack a value, the shorter one stands in."""
    forecasts = from_own_window(plan, plan.held_out, slice(None))
    seasons = {name: steps for name, steps in _seasons(plan).items() if name not in forecasts}
    if not (forecasts and seasons) or (known := _known_values(plan)) is None:
        return forecasts
    starts, keys, values = known
    stand_in = list(forecasts.values())[-1]
    for name, season in seasons.items():
        wanted = starts[:, None] + season_ago(plan, season) - plan.rhythm.lead
        nearest = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        if (found := keys[nearest] == wanted).mean() >= MOSTLY_KNOWN:
            forecasts[name] = np.where(found, values[nearest], stand_in)
    return forecasts


def _seasons(plan: Plan) -> dict[str, int]:
    season, step = plan.rhythm.season, plan.rhythm.step
    seasons = {"seasonal": season} if season and season > 1 else {}
    if step:
        year = YEAR if split_step(step)[1] in BY_MONTHS else 52 * WEEK  # which keeps the weekday
        for name, seconds in (("last-week", WEEK), ("last-year", year)):
            steps, left_over = divmod(seconds, step_seconds(step))
            if not left_over and steps > (season or 1):
                seasons[name] = steps
    return seasons


def _known_values(plan: Plan) -> tuple[Array, Array, Array] | None:
    """The key of each usable window's first step; then every moment's key, in order, and the target's value."""
    test, train, timeline = plan.held_out, plan.training, plan.timeline
    if test.own_past is None or test.own_past.lead is None:
        return None
    if timeline.tick and not timeline.unnamed_series:
        alike = train and is_dated(train.windows) and is_dated(test.windows)
        alike = alike and train and (train.windows.series is None) == (test.windows.series is None)
        tracks = [test, train] if alike and train else [test]
        starts = step_keys(tracks, timeline.tick)
        if len(np.unique(starts[0])) < len(starts[0]):  # several series with no names, which cannot be told apart
            return None
    elif timeline.chains:
        tracks, starts = [test], [spaced(timeline.chains.chain, timeline.chains.position)]
    else:
        return None
    keys, values = [], []
    for track, firsts in zip(tracks, starts, strict=True):
        order, past_start = np.argsort(firsts), -track.windows.lookback - plan.rhythm.lead
        for part, start in ((track.real_past(slice(None)), past_start), (track.actual, 0)):
            if part is not None:
                width = part.shape[1]
                fresh = np.diff(firsts[order], prepend=firsts.min() - width)  # each window adds only its last steps
                rows, steps = np.nonzero(np.arange(width) >= width - fresh[:, None])
                keys.append(firsts[order[rows]] + start + steps)
                values.append(part[order[rows], steps])
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    return starts[0], distinct, np.concatenate(values)[first]
