"""What each key of an attention layer stands for: a step, a span of the past, an input, or none of these.

The inputs are changed a little at a time, to see which key's value moves.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from reportgen.models.description import Span
from reportgen.models.graph.attention import HookPoint
from reportgen.models.graph.trace import Trace
from reportgen.models.graph.values import Probe, find_values
from reportgen.records import Array, Inputs, Stream, record

NO_INFLUENCE = 1e-6  # as a share of the strongest
FAINT = 0.01  # of a key's strongest influence: less may be rounding in half precision, and its square in single
TRIED_WINDOWS, MADE_UP_WINDOWS = 4, 2
OWN_SHARE = 0.5  # a recurrent state's own step must move it at least this much, relative to the step that moves it most
WIDEST = 0.6  # share of the past, beyond which a key is no one stretch of it
LONGEST_HOLE = 2  # steps within a span that do not move its key
UNPLACED = 1 / 3  # share of the keys that may read the past, and yet be tokens that sum it up


@record
class Keys:
    """A key with neither a span nor an input is a token. Each is None if no key has one."""

    spans: tuple[Span | None, ...] | None = None
    inputs: tuple[str | None, ...] | None = None


def find_keys(
    trace: Trace,
    hooks: Sequence[HookPoint],
    every: Sequence[HookPoint],
    sample: Inputs,
    names: Mapping[Stream, tuple[str, ...]],
    horizon: int,
) -> list[Keys]:
    """For each of the hooks, among `every` one of the model."""
    values = {n: own for n, hook in enumerate(hooks) if (own := find_values(trace, hook, sample))}
    found: dict[int, Keys] = {}

    def search(held: Sequence[HookPoint], method: Callable[[Probe], Iterable[Keys]], among: Iterable[int]) -> None:
        if left := [n for n in among if n not in found]:
            each = zip(left, method(Probe(trace, [values[n] for n in left], held)), strict=True)
            found.update((n, own) for n, own in each if own.spans or own.inputs)

    def steps(probe: Probe) -> Iterable[Keys]:
        return map(Keys, _steps(probe, sample, horizon))

    def spans_and_inputs(probe: Probe) -> Iterable[Keys]:
        return map(Keys, _spans(probe, sample, horizon), _inputs(probe, sample, names), strict=True)

    many = [n for n in values if 2 * hooks[n].keys >= sample["dynamic"].shape[1]]  # probably steps, and not patches
    # A stack without residual connections passes nothing on once its attention is held, so it is also tried freely.
    for held in (every, ()) if len(every) > 1 else ((),):
        search(held, steps, many)
        search(held, spans_and_inputs, values)
        search(held, steps, sorted(values.keys() - many))
    return [found.get(n, Keys()) for n in range(len(hooks))]


def _steps(probe: Probe, sample: Inputs, horizon: int) -> list[tuple[Span | None, ...] | None]:
    past = _by_step(probe, sample, "dynamic", sample["dynamic"].shape[1])
    return [
        _as_steps(np.vstack(own), len(own[0])) for own in zip(past, _ahead(probe, sample, horizon, past), strict=True)
    ]


def _ahead(probe: Probe, sample: Inputs, horizon: int, like: list[Array]) -> list[Array]:
    """(steps ahead, keys). There are none unless the future inputs have a length that can be placed in time."""
    future = sample.get("future")
    if future is None or not future.size or future.shape[1] - horizon not in (0, sample["dynamic"].shape[1]):
        return [own[:0] for own in like]
    return _by_step(probe, sample, "future", horizon)


def _by_step(probe: Probe, sample: Inputs, stream: Stream, count: int) -> list[Array]:
    """(steps, keys): each of the stream's last steps in turn goes to the far end of the data's range."""
    low, high = sample[stream].min(axis=(0, 1)), sample[stream].max(axis=(0, 1))

    def change(copies: Inputs, places: Array, steps: Array) -> None:
        cells = places, steps - count
        copies[stream][cells] = np.where(copies[stream][cells] > (low + high) / 2, low, high)

    rows = np.unique(np.linspace(0, len(sample[stream]) - 1, TRIED_WINDOWS).astype(int))
    by_row = [probe.influence(_window(sample, row), count, change) for row in rows]
    return [np.mean(own, axis=0) for own in zip(*by_row, strict=True)]


def _as_steps(influence: Array, lookback: int) -> tuple[Span | None, ...] | None:
    keys = influence.shape[1]
    felt = influence.max(axis=0) > NO_INFLUENCE * influence.max()
    # Then as a recurrence that runs on into steps for which it is given nothing.
    for steps, chosen in ((lookback, felt), (len(influence), felt), (lookback, np.arange(keys) < lookback)):
        if chosen.sum() > 1 and (own := own_steps(influence[:steps, chosen])) is not None:
            lags = iter((lookback - own).tolist())
            return tuple((lag := next(lags), lag) if is_step else None for is_step in chosen)
    return None


def own_steps(influence: Array) -> Array | None:
    """From (steps, keys), the step that each key stands for: its strongest, or where a recurrence has got to."""
    felt = influence > NO_INFLUENCE * influence.max()
    if not felt.any(axis=0).all():
        return None
    newest = len(felt) - 1 - felt[::-1].argmax(axis=0)
    oldest = felt.argmax(axis=0)
    for steps in (influence.argmax(axis=0), newest, oldest):
        strides = set(np.diff(steps).tolist())
        shares = influence[steps, np.arange(len(steps))] / influence.max(axis=0)
        # A key that pools its step with one that has no key, as a patch does, is not one lag.
        keyless = np.setdiff1d(np.flatnonzero(felt.any(axis=1)), steps)
        if len(strides) == 1 and 0 not in strides and shares.mean() >= OWN_SHARE and (keyless < steps.min()).all():
            # Nor is either of two inputs that happen to be moved most by the last two steps.
            return np.asarray(steps) if len(keyless) <= len(steps) or not felt.all() else None
    return None


def _spans(probe: Probe, sample: Inputs, horizon: int) -> list[tuple[Span | None, ...] | None]:
    """Two steps trade places, which leaves every statistic of the window, and so any normalisation, as it was.

    A step belongs to the keys that move whichever of three others it trades with.
    """
    past, rng = sample["dynamic"], np.random.default_rng(0)
    lookback = past.shape[1]
    if lookback < 4:
        return [None] * len(probe.values)
    quarter, steps = lookback // 4, np.arange(lookback)
    pairs = np.tile(steps, 2), np.concatenate([steps + quarter, steps + 2 * quarter]) % lookback

    def change(copies: Inputs, places: Array, numbers: Array) -> None:
        values, (first, second) = copies["dynamic"], (own[numbers] for own in pairs)
        values[places, first], values[places, second] = values[places, second], values[places, first]

    def in_a_window() -> list[Array]:
        made_up = _made_up(past, rng)
        sizes = np.abs(made_up[0, pairs[0]] - made_up[0, pairs[1]]).sum(axis=1, keepdims=True)
        found = probe.influence(_window(sample, -1) | {"dynamic": made_up}, 2 * lookback, change)
        halves = (np.split(own * sizes.mean() / np.where(sizes > 0, sizes, np.inf), 2) for own in found)
        return [np.min([near, np.roll(near, quarter, axis=0), far], axis=0) for near, far in halves]

    tries = [in_a_window() for _ in range(MADE_UP_WINDOWS)]
    back = [np.max(own, axis=0) for own in zip(*tries, strict=True)]
    influences = map(np.vstack, zip(back, _ahead(probe, sample, horizon, back), strict=True))
    return [_as_spans(own, lookback, FAINT**2) or _as_spans(own, lookback, FAINT) for own in influences]


def _as_spans(influence: Array, lookback: int, least: float) -> tuple[Span | None, ...] | None:
    strongest = influence.max(axis=0)
    moved = strongest > FAINT**2 * strongest.max()
    felt = (influence > least * strongest) & moved
    everywhere = felt[:, moved].all(axis=1)  # such as the last value, if it is taken off all the others

    def span(steps: Array) -> Span | None:
        own = np.flatnonzero(steps & ~everywhere)
        if not len(own) or steps[:lookback].mean() > WIDEST:
            return None
        # Circular padding adds a step from the far end, and a decoder's first key reads across the cutoff.
        breaks = (np.diff(own) > LONGEST_HOLE + 1) | ((own[:-1] < lookback) & (own[1:] >= lookback))
        run = max(reversed(np.split(own, np.flatnonzero(breaks) + 1)), key=len)
        first, last = (
            run[0] - (run[0] == 1 and everywhere[0]),
            run[-1] + (run[-1] == lookback - 2 and everywhere[lookback - 1]),
        )
        return (int(lookback - first), int(lookback - last)) if 2 * len(run) >= len(own) else None

    spans = tuple(map(span, felt.T))
    unplaced = spans.count(None) - np.sum(~moved)
    return spans if len(set(spans) - {None}) > 1 and unplaced <= UNPLACED * len(spans) else None


def _inputs(
    probe: Probe, sample: Inputs, names: Mapping[Stream, tuple[str, ...]]
) -> list[tuple[str | None, ...] | None]:
    """One input at a time gets made-up values."""
    rng = np.random.default_rng(0)
    columns = [(stream, n) for stream, given in sample.items() if given.size for n in range(given.shape[-1])]

    def in_a_window() -> list[Array]:
        others = {stream: _made_up(given, rng)[0] for stream, given in sample.items() if given.size}

        def change(copies: Inputs, places: Array, numbers: Array) -> None:
            for place, (stream, column) in zip(places, (columns[n] for n in numbers), strict=True):
                copies[stream][place, ..., column] = others[stream][..., column]

        return probe.influence(_window(sample, -1), len(columns), change)

    def named(influence: Array) -> tuple[str | None, ...] | None:
        felt = influence > np.maximum(FAINT * influence.max(axis=0), NO_INFLUENCE * influence.max())
        owners = (columns[own.argmax()] if own.sum() == 1 else None for own in felt.T)
        inputs = tuple(own and names[own[0]][own[1]] for own in owners)
        return inputs if len(set(inputs) - {None}) > 1 else None

    tries = [in_a_window() for _ in range(TRIED_WINDOWS)]
    return [named(np.sum(own, axis=0)) for own in zip(*tries, strict=True)]


def _window(sample: Inputs, row: int) -> Inputs:
    return {stream: given[[row]] for stream, given in sample.items()}


def _made_up(given: Array, rng: np.random.Generator) -> Array:
    """One window within each column's range, in which few values are equal. A code stays a whole number."""
    columns = given.reshape(-1, given.shape[-1])
    values = rng.uniform(columns.min(axis=0), columns.max(axis=0), given[:1].shape)
    return np.where((columns == columns.round()).all(axis=0), values.round(), values).astype(given.dtype)
