from reportgen.analyses.outputs import DriverEffect, Output, Outputs
from reportgen.records import record
from reportgen.results import Results

MOST_WIDTH_DRIVERS = 5
MOST_OUTPUTS = 12


@record
class OutputRow:
    index: int
    output: Output
    relative_error: float | None  # over a constant's
    drivers: list[DriverEffect]
    unit: str


class View:
    def __init__(self, outputs: Outputs, results: Results) -> None:
        explained, rows, config = results.settings.output_index, [], results.config
        self.one_scale = results.methods["outputs"] == 1

        def unit(n: int) -> str:
            units = config.target if n == explained or self.one_scale else config.outputs.get(str(n))
            return "as the model gives it" if units is None else units.unit

        for n, own in enumerate(outputs.outputs):
            relative = own.mae / own.constant_mae if own.mae is not None and own.constant_mae else None
            rows.append(OutputRow(n, own, relative, [driver for driver in own.drivers[:3] if driver.share], unit(n)))
        shown = sorted(rows, key=lambda row: (row.index != explained, -(row.relative_error or 0)))[:MOST_OUTPUTS]
        self.rows = [row for row in rows if row in shown]  # the explained one, and the worst
        self.count = len(rows)
        # The outputs on which a constant does better.
        self.behind = [row.index for row in rows if (row.relative_error or 0) > 1 and row.index != explained]
        self.width_drivers = [driver for driver in outputs.width_drivers if driver.share][:MOST_WIDTH_DRIVERS]
