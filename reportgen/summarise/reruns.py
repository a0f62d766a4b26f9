"""Each retraining's effects, as shares of its own spread."""

from reportgen.measure.reruns import Retrained
from reportgen.measure.swaps import Part, is_between
from reportgen.plan.plan import Plan
from reportgen.results.reruns import Rerun
from reportgen.summarise.scope import Scope


def summarise_rerun(plan: Plan, run: Retrained) -> Rerun:
    scope, mae = Scope(plan, run.forecasts), run.forecasts.window_mae
    parts = {name: part for name, members in plan.drivers.items() if (part := Part(members)) in run.swaps}
    shares = {name: scope.effect(run.swaps[part], between=is_between(plan, part)).share for name, part in parts.items()}
    return Rerun(run.source, None if mae is None else float(mae.mean()), shares, run.likeness, run.flags, run.maps)
