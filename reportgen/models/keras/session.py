"""Running parts of one traced graph.

A session runs only what the fetched tensors need, and lets any tensor be fed. So one trace serves forecasts,
capture, gradients and every intervention. It also has its own options, and leaves the process's alone.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from reportgen.errors import InputError
from reportgen.models.keras.runtime import tf

THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)
LARGEST_CONSTANT = 2**16  # values


class Graph:
    def __init__(self, build: Callable[[], None]) -> None:
        """Trace `build`."""

        def scoped() -> None:
            with tf.name_scope("reportgen"):  # some of the library's layer names are not valid at the root
                build()

        with _functions_inlined():
            self._function = tf.function(scoped, autograph=False).get_concrete_function()
        self._graph = self._function.graph
        # Every run enters the graph. A traced graph's own way in saves and restores state that threads would share.
        self._graph.as_default = partial(tf.Graph.as_default, self._graph)
        self._constants = {}
        for outside, inside in self._graph.captures:
            if outside.dtype == tf.resource:
                raise InputError(
                    "The model keeps state outside its Keras weights (a tf.Variable or a lookup table), which an "
                    "audit cannot vouch for. Use add_weight, and move look-ups into the data preparation."
                )
            self._constants[inside.name] = np.asarray(outside)  # a view
        self._session = tf.compat.v1.Session(graph=self._graph, config=session_options())

    def run(self, fetches: Any, feeds: Mapping[str, Any]) -> Any:
        """Compute `fetches`, with `feeds` keyed by tensor name."""
        return self._session.run(fetches, {**self._constants, **feeds})

    def frontier(self, output: Any, steady: Any, changing: Iterable[Any]) -> list[Any]:
        """The last tensors on the way to `output` that depend on `steady` but on nothing in `changing`."""
        from_steady, from_changing = {steady.op.name}, {tensor.op.name for tensor in changing}
        found = {}
        for op in self._graph.get_operations():  # in order of creation, so inputs come first
            sources = [tensor.op.name for tensor in op.inputs]
            if op.name in from_changing or from_changing.intersection(sources):
                from_changing.add(op.name)
                for tensor, source in zip(op.inputs, sources, strict=True):
                    if source in from_steady and tensor.dtype.is_numpy_compatible and self._graph.is_feedable(tensor):
                        found[tensor.name] = tensor
            elif from_steady.intersection(sources):
                from_steady.add(op.name)
            if op.name == output.op.name:
                break
        found.pop(steady.name, None)
        return list(found.values())

    def close(self) -> None:
        self._session.close()


def graph_weight(weight: Any) -> Any:
    """A small weight as a constant, which is faster. A large one is fed, since a constant is copied many times."""
    if weight.shape.num_elements() > LARGEST_CONSTANT:
        return tf.compat.v1.get_default_graph().capture(weight)
    return tf.constant(weight.numpy())


@contextmanager
def _functions_inlined() -> Iterator[None]:
    """Inline a model's own tf.function, which would hide its operations and cache this graph's tensors."""
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)


def session_options() -> Any:
    options = tf.compat.v1.ConfigProto(
        inter_op_parallelism_threads=-1,  # a run stays on the thread that asks for it
        intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
        allow_soft_placement=True,
    )
    # Optimising takes about a second for each set of fetches, and does not win it back.
    options.graph_options.rewrite_options.disable_meta_optimizer = True
    options.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0

    # A session with options of its own knows nothing of what was chosen through tf.config.
    present, visible = tf.config.list_physical_devices("GPU"), tf.config.get_visible_devices("GPU")
    chosen = [gpu for gpu in present if gpu in visible]
    parts = [tf.config.get_logical_device_configuration(gpu) or [] for gpu in chosen]
    options.device_count["GPU"] = sum(len(split) or 1 for split in parts)
    options.gpu_options.visible_device_list = ",".join(str(present.index(gpu)) for gpu in chosen)
    options.gpu_options.allow_growth = any(map(tf.config.experimental.get_memory_growth, chosen))
    if any(parts):
        for split in parts:
            options.gpu_options.experimental.virtual_devices.add(memory_limit_mb=[part.memory_limit for part in split])
    return options


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on every core, holding only a few results at a time."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > THREADS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
