"""Counts of steps as lengths of time."""

from reportgen.results.steps import TIME_UNITS, split_step

COARSER = {"s": "min", "min": "h"}
TOO_MANY = 180  # seconds or minutes, from which the coarser unit reads better


def time_unit(step: str | None, longest: int) -> tuple[float, str]:
    """How many of which unit one step lasts, in a unit that suits `longest` steps."""
    if step is None:
        return 1, "step"
    count, unit = split_step(step)
    if unit in COARSER and count * longest >= TOO_MANY:
        return count / 60, TIME_UNITS[COARSER[unit]].word
    return count, TIME_UNITS[unit].word


def duration(step: str | None, steps: int, until: int | None = None) -> str:
    size, unit = time_unit(step, until or steps)
    ends = [f"{round(float(n) * size, 2):,.10g}" for n in dict.fromkeys((steps, until or steps))]
    return f"{'–'.join(ends)} {unit}{'' if ends == ['1'] else 's'}"
