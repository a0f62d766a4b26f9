"""The options that describe stored forecasts. The command line imports this, so it must not import NumPy or pandas."""

from dataclasses import dataclass

from reportgen.data.tables.options import ParsingOptions, option


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(ParsingOptions):
    model: str | None = option("NAME", "The model to judge. By default it is the best.", None, accepts=str | None)
    time: tuple[str, ...] = option("COL", "The time that a forecast is for. It may be several, as date + hour.", ())
    target: str | None = option("COL", "The actual values.", None, accepts=str | None)
    series: tuple[str, ...] = option("COL", "What tells series apart.", ())
    cutoff: str | None = option("COL", "When each forecast was made.", None, accepts=str | None)
    horizon: int | None = option("N", "Without a cutoff: the most steps ahead that a forecast was made.", None)
    level: float | None = option("PERCENT", "Of an interval whose columns do not say it, such as 80.", None)
