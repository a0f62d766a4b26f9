"""Section 8: which drivers matter more for some forecast steps than for others."""

from reportgen.analysis.maps import MapTotals
from reportgen.analysis.study import Study
from reportgen.results.effects import Effects
from reportgen.results.horizon import Horizon, Swing

SWING = 2  # times
NOISE = 3  # standard errors: the extremes of many steps differ by chance alone


def measure_horizon(study: Study, main: MapTotals | None, effects: Effects) -> Horizon:
    swings = []
    for driver in effects.drivers():
        if (
            driver.effect
            and driver.effect.by_step.max() >= study.thresholds.matters * study.spread
            and study.over_audited.enough
        ):
            steps, noise = driver.effect.by_step, NOISE * driver.effect.by_step_error
            strongest, weakest = int(steps.argmax()), int(steps.argmin())
            if steps[strongest] - noise[strongest] > SWING * (steps[weakest] + noise[weakest]):
                swings.append(Swing(driver.name, strongest + 1, float(steps.max()), weakest + 1, float(steps.min())))
    return Horizon(main.entropy_over(0) if main else None, tuple(swings))
