"""List the arrays that windows may hold, and check that their shapes fit each other."""

from reportgen.data import limits
from reportgen.data.npz import Shapes
from reportgen.errors import InputError, listed, suggest
from reportgen.records import STREAMS

SCALING = ("target_offset", "target_scale")
AXES = {
    "static": ({2}, "(windows, features)"),
    "dynamic": ({2, 3}, "(windows, lookback, features)"),
    "future": ({2, 3}, "(windows, horizon, features)"),
    "target": ({1, 2, 3}, "(windows, horizon) or (windows, horizon, outputs)"),
    "time": ({1}, "(windows,)"),
    "time_zone": ({1}, "(windows,)"),
    "series": ({1}, "(windows,)"),
    **dict.fromkeys(SCALING, ({1}, "(windows,)")),
}
KEYS = {
    **{key: key for key in (*AXES, *(f"{stream}_names" for stream in STREAMS))},
    **{f"x_{stream}": stream for stream in STREAMS},
    "left_out_names": "left_out_names",
    "y_target": "target",
    "past": "dynamic",
    "x_past": "dynamic",
    "past_names": "dynamic_names",
}
BUILT_IN_BASELINES = (
    *("step-mean", "step-median", "series-mean", "series-median", "persistence", "seasonal", "last-week", "last-year"),
    *("ridge", "step-ridge", "trees"),
)
CHALLENGER = "baseline_"


def is_challenger(key: str) -> bool:
    return key.lower().startswith(CHALLENGER) and bool(key[len(CHALLENGER) :].strip())


def is_known(key: str) -> bool:
    return key.lower() in KEYS or is_challenger(key)


def three_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Complete a shape: without a last axis, there is one feature or one output."""
    return (*shape, 1, 1)[:3]


def choose(found: Shapes, label: str) -> list[str]:
    """Return the keys to load, once their shapes are known to fit each other and the limits."""
    chosen = [key for key in found if key.lower() in KEYS]
    shapes = {KEYS[key.lower()]: found[key] for key in chosen}
    if len(shapes) < len(chosen):
        raise InputError(f"{label} holds one array under two spellings, among {listed(chosen, 12)}. Keep one.")
    for key in found.keys() - chosen:
        _check_not_misspelt(key, shapes, label)
    if "dynamic" not in shapes:
        raise InputError(f"{label} has no 'dynamic' array, only {listed(found) or 'nothing'}. Save the past there.")
    _check_axes(shapes, label)
    _check_limits(shapes, label)
    challengers = [key for key in found if is_challenger(key)]
    for key in challengers:
        _check_challenger(key, found[key], shapes.get("target"), label)
    return chosen + challengers


def _check_not_misspelt(key: str, shapes: Shapes, label: str) -> None:
    """Refuse a near miss of a known key. Without its target, names or scales, an audit would go on, and mislead."""
    if "target" not in shapes and key.lower() in ("y", "y_true", "y_test", "y_train", "labels"):
        raise InputError(f"{label} has {key!r} but no 'target'. Save it under the key 'target'.")
    missing = [known for known, meant in KEYS.items() if meant not in shapes]
    if close := [known for known in missing if key.lower().rstrip("s") == known.rstrip("s")]:
        raise InputError(f"{label} has the unknown key {key!r}. {suggest(key, close)}")


def _check_axes(shapes: Shapes, label: str) -> None:
    for key, (ranks, axes) in AXES.items():
        if key not in shapes:
            continue
        from_keepdims = key in SCALING and set(shapes[key][1:]) == {1}
        if len(shapes[key]) not in ranks and not from_keepdims:
            raise InputError(f"{key!r} in {label} has shape {shapes[key]}. Reshape it to {axes}.")
    counts = {key: shapes[key][0] for key in AXES if key in shapes}
    if len(set(counts.values())) > 1:
        raise InputError(f"The arrays in {label} hold different numbers of windows: {counts}. Slice them alike.")
    for key in ("dynamic", "target"):
        if 0 in shapes.get(key, ()):
            raise InputError(f"{key!r} in {label} is empty, with shape {shapes[key]}. Save at least one window.")


def _check_limits(shapes: Shapes, label: str) -> None:
    _, lookback, past_width = three_axes(shapes["dynamic"])
    _, future_steps, future_width = three_axes(shapes.get("future", (0, 0, 0)))
    limits.check_count(f"The lookback of {label}", lookback, limits.LOOKBACK)
    limits.check_count(f"The horizon of {label}", three_axes(shapes.get("target", (0,)))[1], limits.HORIZON)
    limits.check_count(f"The future of {label}", future_steps, lookback + limits.HORIZON)
    width = shapes.get("static", (0, 0))[1] + past_width + future_width
    limits.check_count(f"The number of features in {label}", width, limits.FEATURES)


def _check_challenger(key: str, shape: tuple[int, ...], target: tuple[int, ...] | None, label: str) -> None:
    if target is None:
        raise InputError(f"{label} has {key!r} but no 'target' to score it on. Add the target, or remove it.")
    if len(shape) > 3 or three_axes(shape) not in (three_axes(target), (*three_axes(target)[:2], 1)):
        raise InputError(f"{key!r} in {label} has shape {shape}, but 'target' has {target}. Shape it like the target.")
    if key[len(CHALLENGER) :] in BUILT_IN_BASELINES:
        raise InputError(f"{key!r} in {label} is named like one of the audit's own baselines. Rename it.")
