"""Section 9: how far attention departs from its usual pattern, stretch by stretch of the period."""

from reportgen.results.common import Array, record


@record
class Departures:
    firsts: Array  # (stretches,) the time of each one's first window: seconds since 1970 on the report's clock if dated
    lasts: Array
    dated: bool
    mae: Array | None
    layers: dict[str, Array]  # (heads, stretches) mean Hellinger distance from the head's mean map
