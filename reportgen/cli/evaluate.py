"""The command that starts from stored forecasts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reportgen.cli.options import Actuals, FailOn, Figures, Outputs, Verbose
from reportgen.cli.table_options import table_command
from reportgen.data.forecasts.options import ForecastOptions
from reportgen.progress import Progress

if TYPE_CHECKING:
    from reportgen.results import Results


@table_command(ForecastOptions, parsing_before="verbose")
def evaluate(
    forecasts: Annotated[
        Path, Argument(metavar="FORECASTS", help="A CSV, Excel or Parquet file, or a Parquet folder.")
    ],
    *,
    actuals: Actuals = None,
    options: ForecastOptions,
    config: Annotated[Path | None, Option(metavar="FILE", help="An audit.toml: title, unit, thresholds.")] = None,
    output: Outputs = None,
    figures: Figures = None,
    fail_on: FailOn = None,
    verbose: Verbose = False,
) -> None:
    """Audit a table of backtest forecasts, and rank the models in it."""
    from reportgen.cli.delivery import deliver

    def make(progress: Progress) -> Results:
        from reportgen.workflows.evaluate import evaluate_table

        return evaluate_table(forecasts, actuals, options, config, progress)

    deliver(make, output, inputs=[forecasts, actuals, config], figures=figures, fail_on=fail_on)
