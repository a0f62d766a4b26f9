from collections.abc import Iterator

from reportgen.analyses.attention import Attention
from reportgen.analyses.audit import Audit
from reportgen.analyses.capture.compute import tensors
from reportgen.analyses.horizon import Horizon, Swing
from reportgen.analyses.importance import CLEARLY_LARGER, STEP_NOISE, Importance


def compute(audit: Audit) -> Horizon:
    attention = audit.get(Attention)
    main = next((own for own in tensors(audit).maps if attention and own.layer.name == attention.main_layer), None)
    return Horizon(tuple(_swings(audit)) if audit.scope.enough else (), main.entropy_over(0) if main else None)


def _swings(audit: Audit) -> Iterator[Swing]:
    for driver in audit.need(Importance).drivers():
        if driver.effect and driver.effect.largest_step_share() >= audit.config.thresholds["matters"]:
            steps, noise = driver.effect.by_step, STEP_NOISE * driver.effect.by_step_error
            strongest, weakest = int(steps.argmax()), int(steps.argmin())
            if steps[strongest] - noise[strongest] > CLEARLY_LARGER * (steps[weakest] + noise[weakest]):
                yield Swing(driver.name, strongest + 1, float(steps.max()), weakest + 1, float(steps.min()))
