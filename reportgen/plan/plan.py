"""Everything about an audit that is settled before the model is asked. Reruns and compared audits can share it."""

import zlib
from collections.abc import Iterator

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.donors import among_audited
from reportgen.plan.pairs import sample_pairs
from reportgen.plan.sampling import stratified
from reportgen.plan.scale import Rows, TargetScale
from reportgen.plan.timeline import arrange
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array, Feature, Inputs, Stream
from reportgen.results.config import Config, Settings

CHUNK_CELLS = 2**21  # input values handled at a time, which keeps memory flat


class Plan:
    """Actual values are in the target's real units. Inputs stay in the model's."""

    def __init__(
        self, windows: Windows, train: Windows | None, config: Config, settings: Settings, horizon: int
    ) -> None:
        self.windows, self.train, self.config, self.settings, self.horizon = windows, train, config, settings, horizon
        self.cells = sum(values[0].size for values in windows.inputs.values())
        self.columns: dict[str, tuple[Stream, int]] = {
            name: (stream, column) for stream, names in windows.names.items() for column, name in enumerate(names)
        }
        self.features = tuple(
            Feature(name, stream, float(windows.inputs[stream][..., column].std(dtype="f8")))
            for name, (stream, column) in self.columns.items()
        )
        self.scale = TargetScale(config.target, windows)
        self.actual = self.scale.actual(settings.output_index)

        self.timeline = arrange(windows, horizon, config.step)
        self.rows = self.timeline.order[stratified(len(windows), settings.windows, self.rng("sample"))]
        self.audited = windows.take(self.rows)
        self.swaps = among_audited(self.rows, self.rng("swaps"))
        self.pairs = sample_pairs(len(self.rows), horizon, self.rng("pairs"), all_steps=settings.all_steps)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that no section's draws depend on another's."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def pick(self, rows: Rows) -> Inputs:
        """Some of the audited windows."""
        return {stream: values[rows] for stream, values in self.audited.items()}

    def window_means(self, feature: str) -> Array:
        """A feature's mean over time in each audited window."""
        stream, column = self.columns[feature]
        return self.audited[stream][..., column].reshape(len(self.rows), -1).mean(axis=1, dtype="f8")

    def past_target(self, rows: Rows) -> Array | None:
        """(windows, lookback): the target's own history in real units, if some input is known to hold it."""
        if (name := self.config.target.past) is None:
            return None
        past: Array = self.windows.inputs["dynamic"][rows, :, self.columns[name][1]].astype("f8")
        return self.config.units_of(name).real(past)

    def chunks(self, count: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
        return batch_places(count, int(np.clip(cells // self.cells, 8, 512)))
