"""What the user says about a table."""

from typing import Literal

from reportgen.results.common import record


@record
class Request:
    time: tuple[str, ...]
    target: str
    lookback: int
    horizon: int
    past: tuple[str, ...] = ()
    future: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unit: str = ""
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["ymd", "dmy", "mdy"] | None = None
    encoding: str | None = None

    def inputs(self) -> list[str]:
        """Every column that holds values, once."""
        return list(dict.fromkeys((self.target, *self.past, *self.future, *self.static)))
