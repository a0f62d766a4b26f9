"""Section 8: which drivers matter more for some forecast steps than for others."""

from reportgen.analysis.maps import MapTotals
from reportgen.analysis.study import Study
from reportgen.results.effects import Effects
from reportgen.results.horizon import Horizon, Swing

SWING = 2  # times


def measure_horizon(study: Study, main: MapTotals | None, effects: Effects) -> Horizon:
    swings = []
    for driver in effects.drivers():
        if driver.effect and driver.tier != "low" and study.over_audited.enough:
            steps = driver.effect.by_step
            if steps.max() >= SWING * steps.min():
                strongest, weakest = int(steps.argmax()), int(steps.argmin())
                swings.append(Swing(driver.name, strongest + 1, float(steps.max()), weakest + 1, float(steps.min())))
    return Horizon(main.entropy_over(0) if main else None, tuple(swings))
