from reportgen.analyses.capture import Capture
from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.overview import Overview
from reportgen.config import Target
from reportgen.data.history import History
from reportgen.records import STREAMS, Array, Tier, record
from reportgen.results import Results

MOST_INPUTS = 6


@record
class PastInput:
    name: str
    values: Array
    unit: str
    expected: Tier | None


class View:
    def __init__(self, overview: Overview, results: Results) -> None:
        scope, config, past = results.scope, results.config, results.scope.names("dynamic")
        inputs = []
        if overview.past_inputs is not None:
            values = dict(zip(past, overview.past_inputs.T, strict=True))
            ranked = [driver.name for driver in sorted(results.need(Importance).features, key=Driver.standing)]
            inputs = [PastInput(n, values[n], config.units_of(n).unit, config.expected(n)) for n in ranked if n in past]
        self.inert_layers: dict[str, list[str]] = {}  # by the reason
        for layer in results.need(Capture).layers:
            if layer.inert:
                self.inert_layers.setdefault(layer.inert, []).append(layer.name)
        self.examples = overview.examples
        self.example_series = list(
            dict.fromkeys(own.series for own in overview.examples if own.series and scope.series > 1)
        )
        self.inputs = inputs[:MOST_INPUTS]
        self.inputs_cut_short = len(past) > MOST_INPUTS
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
