"""Why this forecast?"""

from itertools import groupby

import numpy as np

from reportgen.results import Results
from reportgen.results.behaviour import Positions
from reportgen.results.common import Array, Stream, record
from reportgen.results.stories import Part, Reading, Story
from reportgen.views.labels import OFF

MOST_PARTS = 6
MOST_RUNS = 3
NAMED = 3  # drivers in a sentence
ROUNDING = 1e-3  # of the spread, which the tables do not resolve
SLIGHT = 0.15  # of the largest part


@record
class ReadingView:
    positions: Positions  # with the window's own values, so that they can be named
    stream: Stream
    mean: float
    last: float
    lowest: float
    highest: float
    usual: float | None
    before: float | None
    yardstick: float  # for the number of digits
    runs: list[tuple[int, int]]  # the first step and the length of each; empty if there are many
    commonest: int  # a step at which it has its commonest value
    share_on: float | None  # of a flag, in all the data
    steps_on: int | None  # of a flag that was on for only a part of this window


@record
class PartRow:
    driver: str | None  # None for all the rest
    by_step: Array
    mean: float
    margin: float | None  # of that mean, at 95%; None for a sum of several parts
    peak: float  # its largest in size
    peak_step: int  # from 1
    lowest: float
    highest: float
    two_sided: bool  # it moves some steps up and others down, by more than it moves their mean
    reading: ReadingView | None


@record
class Look:
    """Where believable attention looked."""

    layer: str
    lags: Array
    ratios: Array  # over an even share
    peak_lag: int
    peak: float


@record
class StoryView:
    story: Story
    rows: list[PartRow]
    named: list[PartRow]
    others: int  # drivers in the last row
    forecast: float  # means over the steps
    actual: float | None
    reference: float
    gap: float  # the forecast less the reference
    miss_step: int  # from 1
    miss: tuple[float, float] | None  # the forecast and the actual value there
    margin: float  # the widest of any part at any step
    look: Look | None
    rare: list[PartRow]  # flags that are seldom on, and were on here


def stories_view(results: Results) -> list[StoryView]:
    return [_story(results, story) for story in results.stories]


def _story(results: Results, story: Story) -> StoryView:
    example, parts = story.example, [part for part in story.parts if part.driver]
    rare = [part for part in parts if _is_rare_and_on(results, part)][:NAMED]
    shown = [p for n, p in enumerate(parts) if n < MOST_PARTS or p in rare or len(story.parts) <= MOST_PARTS + 1]
    rows = [_row(results, part) for part in shown]
    if rest := [part for part in story.parts if part not in shown]:
        total = np.sum([part.by_step for part in rest], axis=0)
        rows.append(_row(results, rest[0] if len(rest) == 1 else Part(None, total, total, np.nan, None)))
    sizes = [float(np.abs(part.by_step).mean()) for part in shown]
    margin = max((1.96 * float(part.error.max()) for part in story.parts), default=0.0)
    step = 0 if example.actual is None else int(np.abs(example.forecast - example.actual).argmax())
    return StoryView(
        story=story,
        rows=rows,
        named=[row for row, size in zip(rows[:NAMED], sizes, strict=False) if size > SLIGHT * sizes[0]],
        others=len(parts) - len(shown) + len(story.lesser),
        forecast=float(example.forecast.mean()),
        actual=None if example.actual is None else float(example.actual.mean()),
        reference=float(story.reference.mean()),
        gap=float((example.forecast - story.reference).mean()),
        miss_step=step + 1,
        miss=None if example.actual is None else (float(example.forecast[step]), float(example.actual[step])),
        margin=margin if margin > ROUNDING * results.effects.spread else 0.0,
        rare=[row for row, part in zip(rows, shown, strict=False) if part in rare],
        look=_look(results, story),
    )


def _is_rare_and_on(results: Results, part: Part) -> bool:
    return part.driver in results.judgement.behaviour.unusual_flags and bool(
        part.reading and part.reading.values.max() > OFF
    )


def _row(results: Results, part: Part) -> PartRow:
    values, peak = part.by_step, int(np.abs(part.by_step).argmax())
    return PartRow(
        driver=part.driver,
        by_step=values,
        mean=float(values.mean()),
        margin=None if np.isnan(part.mean_error) else 1.96 * part.mean_error,
        peak=float(values[peak]),
        peak_step=peak + 1,
        lowest=float(values.min()),
        highest=float(values.max()),
        two_sided=bool(abs(values.mean()) < np.abs(values).mean() / 2),
        reading=_reading(results, part.driver, part.reading) if part.driver and part.reading else None,
    )


def _reading(results: Results, driver: str, reading: Reading) -> ReadingView:
    values, flag = reading.values, results.behaviour.flags.get(reading.feature or "")
    lengths = [len(list(run)) for _, run in groupby(values.tolist())]
    _, firsts, counts = np.unique(values, return_index=True, return_counts=True)
    own = next((feature for feature in results.features if feature.name == reading.feature), None)
    yardstick = own.deviation * results.config.units_of(own.name).scale if own else 1.0
    if own and results.config.scaled_by_window(own.name):
        yardstick = float(values.std())
    return ReadingView(
        positions=Positions(driver, reading.kind, reading.feature, values, categories=reading.categories),
        stream=own.stream if own else results.streams_of(results.effects.named(driver))[0],
        mean=float(values.mean()),
        last=float(values[-1]),
        lowest=float(values.min()),
        highest=float(values.max()),
        usual=reading.usual,
        before=reading.before,
        yardstick=yardstick,
        runs=list(zip(np.cumsum([0, *lengths[:-1]]).tolist(), lengths, strict=True))
        if len(lengths) <= MOST_RUNS
        else [],
        commonest=int(firsts[counts.argmax()]),
        share_on=flag.share_on if flag else None,
        steps_on=None if values.min() > OFF else int((values > OFF).sum()),
    )


def _look(results: Results, story: Story) -> Look | None:
    believed = sorted(results.conclusion.believed_layers, key=lambda name: name != results.conclusion.cited_layer)
    if (name := next((name for name in believed if name in story.attention), None)) is None:
        return None
    layer = next(studied.layer for studied in results.attention if studied.layer.name == name)
    weights = story.attention[name][list(results.judgement.layers[name].faithful_heads)].mean(axis=0)
    ratios, lags = weights * layer.keys, np.array(layer.key_lags)
    return Look(name, lags, ratios, int(lags[ratios.argmax()]), float(ratios.max()))
