import numpy as np

from reportgen.analyses.capture import Capture
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Overview, drawn_inputs
from reportgen.config import Target
from reportgen.data.history import History
from reportgen.records import STREAMS, Array, Tier, record
from reportgen.results import Results


@record
class PastInput:
    name: str
    values: Array
    unit: str
    expected: Tier | None


class View:
    def __init__(self, overview: Overview, results: Results) -> None:
        scope, config, past = results.scope, results.config, results.scope.names("dynamic")
        values = {} if overview.past_inputs is None else dict(zip(past, overview.past_inputs.T, strict=True))
        drawn = drawn_inputs(results.get(Importance), past) if values else []
        self.stores_more = any(not np.isnan(own).all() for name, own in values.items() if name not in drawn)
        self.inert_layers: dict[str, list[str]] = {}  # by the reason
        for layer in capture.layers if (capture := results.get(Capture)) else ():
            if layer.inert:
                self.inert_layers.setdefault(layer.inert, []).append(layer.label)
        self.examples = overview.examples
        self.example_series = list(
            dict.fromkeys(own.series for own in overview.examples if own.series and scope.series > 1)
        )
        self.inputs = [PastInput(n, values[n], config.units_of(n).unit, config.expected(n)) for n in drawn]
        self.inputs_cut_short = len(past) > len(drawn)
        self.widths = {stream: len(scope.names(stream)) for stream in STREAMS}
        self.training = TrainingView(overview.training_log, config.target) if overview.training_log else None


class TrainingView:
    def __init__(self, history: History, target: Target) -> None:
        curve = next(name for name in ("val_loss", "val_mae", "loss", "mae") if name in history.curves)
        self.scale = target.scale if target.linear else None  # of its errors; None if no one factor gives real units
        self.history = history
        self.curve = curve  # the one that the caption follows
        self.best = history.lowest(curve)  # position
        self.last = float(history.positions[-1])
