"""The time between two steps, and the units in which it is written."""

from reportgen.results.common import record

HOUR, DAY, WEEK, YEAR = 3600, 86_400, 604_800, 31_556_952  # the Gregorian year's mean length


@record
class TimeUnit:
    word: str
    seconds: int
    abbreviations: tuple[str, ...] = ()  # besides its code


TIME_UNITS = {
    "s": TimeUnit("second", 1, ("sec",)),
    "min": TimeUnit("minute", 60),
    "h": TimeUnit("hour", HOUR, ("hr",)),
    "d": TimeUnit("day", DAY),
    "w": TimeUnit("week", WEEK),
    "mo": TimeUnit("month", YEAR // 12),
    "y": TimeUnit("year", YEAR),
}
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
BY_MONTHS = ("mo", "y")  # these follow the calendar, and have no fixed length


def split_step(step: str) -> tuple[int, str]:
    """A count and a unit's code: "15min" is (15, "min")."""
    unit = step.lstrip("0123456789")
    return int(step.removesuffix(unit)), unit


def step_seconds(step: str) -> int:
    count, unit = split_step(step)
    return count * TIME_UNITS[unit].seconds


def write_step(seconds: int, *, by_months: bool = False) -> str:
    """In the largest unit that divides it."""
    units = [(code, unit.seconds) for code, unit in reversed(TIME_UNITS.items()) if (code in BY_MONTHS) == by_months]
    return next(f"{seconds // size}{code}" for code, size in units if seconds % size == 0)


def calendar_season(seconds: float) -> int | None:
    """How many steps of that length the calendar's next longer cycle has."""
    steps = round((DAY if seconds < DAY else WEEK if seconds < WEEK else YEAR) / seconds)
    return steps if steps > 1 else None
