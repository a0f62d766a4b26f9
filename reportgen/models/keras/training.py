"""Training a BaseAttentive with Keras's `fit`.

These models have hundreds of small weights, and an optimiser traces and runs an update for each one, which can double
the time. So `fit` trains a stand-in whose weights are packed in two vectors.
"""

import inspect
import math
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from reportgen.errors import InputError, brief, suggest
from reportgen.models.instances import restored
from reportgen.models.keras.runtime import BaseAttentive, keras, tf
from reportgen.models.keras.skip_wrapper import start_from_last_value, with_skip_wrapper, without_floor
from reportgen.models.keras.structure import part, walk
from reportgen.models.recipe import Recipe
from reportgen.progress import Progress
from reportgen.records import STREAMS, Array, Inputs, record

Batch = tuple[Inputs, Array]  # with the target, (windows, horizon, 1)

COLLAPSED = 0.01  # variation of the forecasts, as a share of the target's
FIRST_WINDOWS = 512  # that set the skip wrapper's first weights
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


def train(recipe: Recipe, take: Callable[[Array], Batch], count: int, validation: Batch, progress: Progress) -> Trained:
    """Build a model and train it. `take` gives the training windows with the given indices, out of `count`."""
    progress("Training", 0)
    keras.utils.set_random_seed(recipe.seed)
    core, model = _assemble(recipe, validation)
    if recipe.skip_wrapper:
        inputs, target = take(np.random.default_rng(0).permutation(count)[:FIRST_WINDOWS])
        start_from_last_value(model, inputs["dynamic"][:, :, 0], target)

    packed = _Packed(without_floor(model) if recipe.skip_wrapper else model, core)
    optimizer = keras.optimizers.Adam(
        _learning_rate(recipe), weight_decay=recipe.weight_decay, global_clipnorm=recipe.clip_norm
    )
    optimizer.exclude_from_weight_decay([packed.others])
    optimizer.build(packed.trainable_variables)
    loss = _Loss(core.spec.quantiles, recipe)
    metrics = [keras.metrics.MeanMetricWrapper(loss.call, name="window_loss"), loss.mae]
    packed.compile(optimizer, loss, weighted_metrics=metrics, jit_compile=False)
    monitor = _Monitor(recipe, loss, validation, progress)
    with restored(walk(model)):
        packed.fit(
            _batches(take, count, recipe),
            epochs=math.ceil(recipe.steps / recipe.validate_every),
            steps_per_epoch=recipe.validate_every,
            callbacks=[monitor],
            shuffle=False,
            verbose=0,
        )
    packed.set_weights(monitor.best_weights)
    packed.unpack()
    varies = monitor.best_forecast.std(axis=0).mean() >= COLLAPSED * validation[1].std(axis=0).mean()
    return Trained(model, monitor.history, collapsed=not varies)


def saved_bytes(model: Any) -> bytes:
    # zipfile dates Keras's members by SOURCE_DATE_EPOCH, and fails on one from before 1980.
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SOURCE_DATE_EPOCH=""):
        path = Path(folder, "model.keras")
        model.save(path)
        return path.read_bytes()


def _assemble(recipe: Recipe, sample: Batch) -> tuple[Any, Any]:
    """Return the BaseAttentive and the whole model, which are the same without a skip wrapper."""
    name = recipe.arguments.get("name", "forecaster")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", str(name), re.ASCII):  # TensorFlow names operations after it
        raise InputError(f"The model cannot be named {name!r}. Use letters, digits, dots, hyphens and underscores.")
    arguments = {**recipe.arguments, "name": "core"} if recipe.skip_wrapper else recipe.arguments
    core = _build(arguments, sample)
    _start_quantiles(core, apart=recipe.skip_wrapper)
    if not recipe.skip_wrapper:
        return core, core
    return core, with_skip_wrapper(core, sample[0], recipe.floor, str(name))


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
    """Return the same arguments, in the forms that the library can also read back from a file."""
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
    """Start each quantile's weight at 1. With random signs, training settles with some quantiles reversed."""
    heads = part(core, "quantile_distribution_head.output_layers") or ()
    for head, level in zip(heads, core.spec.quantiles, strict=False):
        head.kernel.assign(np.ones(head.kernel.shape, "f4"))
        if apart:  # the skip wrapper damps the core, so its biases would take too long to part
            head.bias.assign(np.full(head.bias.shape, NormalDist().inv_cdf(level), "f4"))


def _learning_rate(recipe: Recipe) -> Any:
    if not recipe.warm_up:
        return recipe.rate
    warm_up = min(recipe.warm_up, recipe.steps // 2)
    return keras.optimizers.schedules.CosineDecay(
        0.0, recipe.steps - warm_up, warmup_target=recipe.rate, warmup_steps=warm_up
    )


def _shuffled(count: int, recipe: Recipe) -> Iterator[Array]:
    """Yield the rows of each batch without end, in a new order on each pass over the windows."""
    rng = np.random.default_rng(recipe.seed)
    while True:
        order = rng.permutation(count)
        yield from (order[start : start + recipe.batch] for start in range(0, count, recipe.batch))


def _batches(take: Callable[[Array], Batch], count: int, recipe: Recipe) -> Any:
    """Return a dataset with the inputs, target and sample weights of each step."""
    shuffled = _shuffled(count, recipe)

    def load(rows: Array) -> list[Array]:
        # A graph of fixed shape is faster, so a short batch is filled with repeats that have no weight.
        inputs, target = take(np.resize(rows, recipe.batch))
        weights = np.arange(recipe.batch) < len(rows)
        return [np.asarray(values, "f4") for values in (*(inputs[stream] for stream in STREAMS), target, weights)]

    shapes = [values.shape for values in load(np.array([0]))]

    def next_batch(_: Any) -> tuple[Inputs, Any, Any]:
        tensors = tf.numpy_function(lambda: load(next(shuffled)), [], [tf.float32] * len(shapes))
        *streams, target, weights = map(tf.ensure_shape, tensors, shapes, strict=True)
        return dict(zip(STREAMS, streams, strict=True)), target, weights

    # Dataset.from_generator would be shorter, but it logs errors when it is collected before its end.
    return tf.data.Dataset.range(recipe.steps).map(tf.autograph.experimental.do_not_convert(next_batch))


class _Packed(keras.Model):  # type: ignore[misc]
    """A model with its trainable weights packed in two vectors: the core's matrices, which decay, and the others."""

    def __init__(self, model: Any, core: Any) -> None:
        super().__init__(name="packed")
        decaying = {id(weight) for weight in core.trainable_variables if weight.ndim > 1 and weight.shape != (1, 1)}
        matrices = [weight for weight in model.trainable_variables if id(weight) in decaying]
        others = [weight for weight in model.trainable_variables if id(weight) not in decaying]
        self.matrices = keras.Variable(np.concatenate([weight.numpy().ravel() for weight in matrices]))
        self.others = keras.Variable(np.concatenate([weight.numpy().ravel() for weight in others]))
        self.state = model.non_trainable_variables  # random seeds and batch statistics
        # As plain attributes, Keras would count these among the weights to train.
        self.original = SimpleNamespace(model=model, weights=matrices + others)
        self.built = True

    def call(self, inputs: Any, training: bool = False) -> Any:
        """Return the forecast, of shape (windows, horizon, quantiles)."""
        with keras.StatelessScope(self._pieces()) as scope:
            forecast = self.original.model([inputs[stream] for stream in STREAMS], training=training)
        for variable in self.state:
            if (updated := scope.get_current_value(variable)) is not None:
                variable.assign(updated)
        return forecast[..., 0] if len(forecast.shape) == 4 else forecast

    def unpack(self) -> None:
        """Copy the packed weights to the original model."""
        for weight, value in self._pieces():
            weight.assign(value)

    def _pieces(self) -> list[tuple[Any, Any]]:
        """Pair each of the original model's weights with its value in the vectors."""
        weights = self.original.weights
        whole = tf.concat([self.matrices, self.others], axis=0)
        pieces = tf.split(whole, [math.prod(weight.shape) for weight in weights])
        return [(weight, tf.reshape(piece, weight.shape)) for weight, piece in zip(weights, pieces, strict=True)]


class _Loss(keras.losses.Loss):  # type: ignore[misc]
    """The pinball loss if there are quantiles, and else the recipe's. Each method returns a value for each window."""

    def __init__(self, quantiles: tuple[float, ...], recipe: Recipe) -> None:
        super().__init__(name="objective", reduction="mean_with_sample_weight")
        self.levels = np.array(quantiles, "f4")
        self.median = int(np.abs(self.levels - 0.5).argmin()) if quantiles else 0
        self.point_loss = tf.abs if recipe.loss == "mae" else tf.square

    def call(self, target: Any, forecast: Any) -> Any:
        errors = target - forecast
        if self.levels.size:
            return tf.reduce_mean(tf.maximum(self.levels * errors, (self.levels - 1) * errors), axis=(1, 2))
        return tf.reduce_mean(self.point_loss(errors), axis=(1, 2))

    def mae(self, target: Any, forecast: Any) -> Any:
        return tf.reduce_mean(tf.abs(target[..., 0] - forecast[..., self.median]), axis=1)


class _Monitor(keras.callbacks.Callback):  # type: ignore[misc]
    """Reports progress, validates after each of Keras's epochs, and keeps the best checkpoint."""

    def __init__(self, recipe: Recipe, loss: _Loss, validation: Batch, progress: Progress) -> None:
        super().__init__()
        self.recipe, self.loss, self.progress = recipe, loss, progress
        inputs, self.target = validation
        repeated = tf.data.Dataset.from_tensor_slices(inputs).repeat().batch(recipe.batch, drop_remainder=True)
        self.batches = repeated.take(math.ceil(len(self.target) / recipe.batch))
        self.step = 0
        self.history: dict[str, list[float]] = {}
        self.best_loss: float | None = None

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        self.progress("Training", self.step / self.recipe.steps)
        self.model.stop_training = self.step == self.recipe.steps  # the last epoch may be short

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        forecast = self.model.predict(self.batches, verbose=0)[: len(self.target)]
        if self.recipe.floor is not None:
            forecast = np.maximum(forecast, self.recipe.floor)
        loss = float(np.mean(self.loss.call(self.target, forecast)))
        mae = float(np.mean(self.loss.mae(self.target, forecast)))
        row = {"step": self.step, "loss": logs["window_loss"], "mae": logs["mae"], "val_loss": loss, "val_mae": mae}
        for key, value in row.items():
            self.history.setdefault(key, []).append(float(value))
        if self.best_loss is None or loss < self.best_loss or not self.recipe.keep_best:
            self.best_loss = loss
            self.best_weights = self.model.get_weights()
            self.best_forecast = forecast
