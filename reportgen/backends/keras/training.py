"""Training a BaseAttentive.

Keras's `fit` spends longer tracing an optimiser over hundreds of small tensors than these models take to train.
Here the model is traced once over one flat vector of weights, which Keras's Adam then updates.
"""

import inspect
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from reportgen.backends.instances import restored
from reportgen.backends.keras.runtime import BaseAttentive, keras, tf
from reportgen.backends.keras.session import Graph
from reportgen.backends.keras.structure import part, walk
from reportgen.backends.keras.surround import start_from_last_value, surrounded, without_floor
from reportgen.backends.recipe import Recipe
from reportgen.errors import InputError, brief, suggest
from reportgen.progress import Progress
from reportgen.results.common import STREAMS, Array, Inputs, record

Batch = tuple[Inputs, Array]  # with the target, (windows, horizon, 1)

COLLAPSED = 0.01  # variation of the forecasts, as a share of the target's
FIRST_WINDOWS = 512  # that set the surround's first weights
FIXED_ARGUMENTS = {
    *(f"{stream}{infix}_dim" for stream in STREAMS for infix in ("", "_input")),
    *("output_dim", "forecast_horizon"),
}
OLDER_NAMES = {"attention_levels": "attention_stack", "max_window_size": "lookback_window"}


@record
class Trained:
    model: Any
    history: dict[str, list[float]]
    collapsed: bool  # it forecasts nearly the same for every validation window


@record
class _Checkpoint:
    loss: float  # on the validation windows
    weights: Array
    state: dict[str, Array]
    forecast: Array


def train(recipe: Recipe, take: Callable[[Array], Batch], count: int, validation: Batch, progress: Progress) -> Trained:
    """`take` gives the training windows with the given indices, out of `count`."""
    progress("Training", 0)
    keras.utils.set_random_seed(recipe.seed)
    core, model = _assemble(recipe, validation)
    if recipe.surround:
        inputs, target = take(np.random.default_rng(0).permutation(count)[:FIRST_WINDOWS])
        start_from_last_value(model, inputs["dynamic"][:, :, 0], target)
    steps = _Steps(without_floor(model) if recipe.surround else model, core.spec.quantiles, validation, recipe)
    weights = keras.Variable(steps.first_weights)
    rate: Any = recipe.rate
    if recipe.warm_up:
        warm_up = min(recipe.warm_up, recipe.steps // 2)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, recipe.steps - warm_up, warmup_target=rate, warmup_steps=warm_up
        )
    optimizer = keras.optimizers.Adam(rate, global_clipnorm=recipe.clip_norm)
    optimizer.build([weights])
    decay = recipe.weight_decay * steps.decaying(core)

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def update(gradient: Any) -> None:
        if recipe.weight_decay:  # as in AdamW, which cannot spare a part of one vector
            weights.assign_sub(optimizer.learning_rate * decay * weights)
        optimizer.apply([gradient])

    history: dict[str, list[float]] = {key: [] for key in ("step", "loss", "mae", "val_loss", "val_mae")}
    best: _Checkpoint | None = None
    recent: list[tuple[float, float]] = []
    with closing(steps.graph):
        for step, rows in zip(range(1, recipe.steps + 1), _shuffled(count, recipe), strict=False):
            gradient, scores = steps.learn(weights.numpy(), take(rows))
            update(gradient)
            recent += [scores] * len(rows)
            if step % recipe.validate_every == 0 or step == recipe.steps:
                forecast, tested = steps.evaluate(weights.numpy(), validation)
                for curve, value in zip(history.values(), (step, *np.mean(recent, axis=0), *tested), strict=True):
                    curve.append(float(value))
                if best is None or tested[0] < best.loss or not recipe.keep_best:
                    best = _Checkpoint(tested[0], weights.numpy(), dict(steps.state), forecast)
                recent = []
            progress("Training", step / recipe.steps)
    assert best is not None  # the last step is always validated
    steps.assign(best.weights, best.state)
    varies = best.forecast.std(axis=0).mean() >= COLLAPSED * validation[1].std(axis=0).mean()
    return Trained(model, history, collapsed=not varies)


def saved_bytes(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        return path.read_bytes()


def _assemble(recipe: Recipe, sample: Batch) -> tuple[Any, Any]:
    """The BaseAttentive, and the whole model."""
    name = recipe.arguments.get("name", "forecaster")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", str(name), re.ASCII):  # TensorFlow names operations after it
        raise InputError(f"The model cannot be named {name!r}. Use letters, digits, dots, hyphens and underscores.")
    core = _build({**recipe.arguments, "name": "core"} if recipe.surround else recipe.arguments, sample)
    _start_quantiles(core, apart=recipe.surround)
    return core, surrounded(core, sample[0], recipe.floor, str(name)) if recipe.surround else core


def _build(arguments: Mapping[str, Any], sample: Batch) -> Any:
    inputs, target = sample
    widths = {f"{stream}_dim": inputs[stream].shape[-1] for stream in STREAMS}
    arguments = _loadable(arguments)
    try:
        with warnings.catch_warnings(action="ignore"):
            model = BaseAttentive(**widths, forecast_horizon=target.shape[1], **arguments)
            model([inputs[stream][:2] for stream in STREAMS])
    except Exception as error:
        raise InputError(f"BaseAttentive does not run with these arguments: {brief(error)}. Correct them.") from error
    if not all(0 < level < 1 for level in model.spec.quantiles):
        raise InputError("The quantiles must lie between 0 and 1, such as [0.1, 0.5, 0.9].")
    return model


def _loadable(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same arguments, in the forms that the library can also read back from a file."""
    known = inspect.signature(BaseAttentive.__init__).parameters.keys() - FIXED_ARGUMENTS - {"self", "kwargs"}
    for name in given.keys() - known:
        remedy = "The table fixes it." if name in FIXED_ARGUMENTS else suggest(str(name), known)
        raise InputError(f"The BaseAttentive argument {name!r} cannot be set. {remedy}")
    arguments = {OLDER_NAMES.get(name, name): value for name, value in given.items()}
    if isinstance(stack := arguments.get("attention_stack"), str):
        whole = stack.strip().lower() in ("all", "default", "full")
        arguments["attention_stack"] = None if whole else re.findall(r"[^\s,+|]+", stack)
    if isinstance(units := arguments.get("lstm_units"), list | tuple) and units:
        arguments["lstm_units"] = units[0]  # the library uses no other
    return arguments


def _start_quantiles(core: Any, *, apart: bool) -> None:
    """Each is one shared number times a random weight. With mixed signs, training settles with some reversed."""
    heads = part(core, "quantile_distribution_head.output_layers") or ()
    for head, level in zip(heads, core.spec.quantiles, strict=False):
        head.kernel.assign(np.ones(head.kernel.shape, "f4"))
        if apart:  # the surround damps the core, so its biases would take too long to part
            head.bias.assign(np.full(head.bias.shape, NormalDist().inv_cdf(level), "f4"))


def _shuffled(count: int, recipe: Recipe) -> Iterator[Array]:
    rng = np.random.default_rng(recipe.seed)
    while True:
        order = rng.permutation(count)
        yield from (order[start : start + recipe.batch] for start in range(0, count, recipe.batch))


class _Steps:
    """The traced training and validation steps, and the model's other state: random seeds and batch statistics."""

    def __init__(self, model: Any, quantiles: tuple[float, ...], sample: Batch, recipe: Recipe) -> None:
        batch = recipe.batch
        self.model, self.batch, self.loss = model, batch, tf.abs if recipe.loss == "mae" else tf.square
        self.levels, self.floor = np.array(quantiles, "f4"), recipe.floor
        self.first_weights = np.concatenate([variable.numpy().ravel() for variable in model.trainable_variables])
        self.sizes = [int(np.prod(variable.shape)) for variable in model.trainable_variables]
        others = model.non_trainable_variables
        values = [variable.numpy() for variable in others]

        def build() -> None:
            placeholder = tf.compat.v1.placeholder
            self.flat = placeholder("float32", (sum(self.sizes),))
            self.inputs = {stream: placeholder("float32", (batch, *sample[0][stream].shape[1:])) for stream in STREAMS}
            self.target, self.shares = (
                placeholder("float32", (batch, *sample[1].shape[1:])),
                placeholder("float32", (batch,)),
            )
            parts = zip(model.trainable_variables, tf.split(self.flat, self.sizes), strict=True)
            trainable = [tf.reshape(piece, variable.shape) for variable, piece in parts]
            state = [tf.constant(value) for value in values]
            inputs = list(self.inputs.values())

            with restored(walk(model)):
                forecast, after = model.stateless_call(trainable, state, inputs, training=True)
                changing = [n for n, tensor in enumerate(after) if tensor is not state[n]]
                # With no dropout and no batch statistics, training and inference are the same graph.
                plain = model.stateless_call(trainable, state, inputs, training=False)[0] if changing else forecast
            self.forecast = plain if self.floor is None else tf.maximum(plain, self.floor)
            self.scores, self.plain_scores = self._scores(forecast), self._scores(self.forecast)
            gradient = tf.gradients(self.scores[0], self.flat, unconnected_gradients="zero")[0]
            self.gradient = tf.convert_to_tensor(gradient)
            self.updates = {state[n].name: after[n] for n in changing}
            self.variables = {state[n].name: others[n] for n in changing}

        self.graph = Graph(build, parallel_ops=True)
        self.state: dict[str, Array] = {}

    def decaying(self, core: Any) -> Array:
        """1 for the weights of the core's matrices, and 0 for its biases, its norms and the surround."""
        matrices = {
            id(variable) for variable in core.trainable_variables if variable.ndim > 1 and variable.shape != (1, 1)
        }
        return np.repeat([id(variable) in matrices for variable in self.model.trainable_variables], self.sizes).astype(
            "f4"
        )

    def _scores(self, forecast: Any) -> tuple[Any, Any]:
        """The loss and the MAE."""
        levels = self.levels
        errors = self.target - tf.reshape(forecast, (*self.target.shape[:2], -1))
        losses = tf.maximum(levels * errors, (levels - 1) * errors) if len(levels) else self.loss(errors)
        middle = int(np.abs(levels - 0.5).argmin()) if len(levels) else 0
        loss, mae = tf.reduce_mean(losses, axis=(1, 2)), tf.reduce_mean(tf.abs(errors[..., middle]), axis=1)
        return tf.reduce_sum(loss * self.shares), tf.reduce_sum(mae * self.shares)

    def _feeds(self, flat: Array, inputs: Inputs, target: Array) -> dict[str, Array]:
        """A short batch is filled with repeats that count for nothing."""
        filled = np.arange(self.batch) % len(target)
        return {
            **{tensor.name: inputs[stream][filled] for stream, tensor in self.inputs.items()},
            self.target.name: target[filled],
            self.shares.name: (np.arange(self.batch) < len(target)) / len(target),
            self.flat.name: flat,
            **self.state,
        }

    def learn(self, flat: Array, batch: Batch) -> tuple[Array, tuple[float, float]]:
        gradient, scores, self.state = self.graph.run(
            (self.gradient, self.scores, self.updates), self._feeds(flat, *batch)
        )
        return gradient, scores

    def evaluate(self, flat: Array, windows: Batch) -> tuple[Array, Array]:
        inputs, target = windows
        forecasts, totals = [], np.zeros(2)
        for start in range(0, len(target), self.batch):
            rows = slice(start, start + self.batch)
            feeds = self._feeds(flat, {stream: values[rows] for stream, values in inputs.items()}, target[rows])
            forecast, scores = self.graph.run((self.forecast, self.plain_scores), feeds)
            forecasts.append(forecast[: len(target[rows])])
            totals += np.multiply(scores, len(target[rows]) / len(target))
        return np.concatenate(forecasts), totals

    def assign(self, flat: Array, state: Mapping[str, Array]) -> None:
        for variable, piece in zip(
            self.model.trainable_variables, np.split(flat, np.cumsum(self.sizes)[:-1]), strict=True
        ):
            variable.assign(piece.reshape(variable.shape))
        for name, value in state.items():
            self.variables[name].assign(value)
