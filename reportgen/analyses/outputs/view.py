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


class View:
    def __init__(self, outputs: Outputs, results: Results) -> None:
        explained, rows = results.settings.output_index, []
        for n, own in enumerate(outputs.outputs):
            relative = own.mae / own.constant_mae if own.mae is not None and own.constant_mae else None
            rows.append(OutputRow(n, own, relative, [driver for driver in own.drivers[:3] if driver.share]))
        shown = sorted(rows, key=lambda row: (row.index != explained, -(row.relative_error or 0)))[:MOST_OUTPUTS]
        self.rows = [row for row in rows if row in shown]  # the explained one, and the worst
        self.count = len(rows)
        # The outputs on which a constant does better.
        self.behind = [row.index for row in rows if (row.relative_error or 0) > 1 and row.index != explained]
        self.width_drivers = [driver for driver in outputs.width_drivers if driver.share][:MOST_WIDTH_DRIVERS]
