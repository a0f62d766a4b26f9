"""What swapping each input, group, stream and stretch of the past does."""

from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, stretches_of_past
from reportgen.plan.plan import Plan
from reportgen.results.common import Effect
from reportgen.results.effects import Driver, Effects, LagBlock
from reportgen.summarise.scope import Scope


def summarise_effects(plan: Plan, swaps: dict[Part, Shift], scope: Scope) -> Effects:
    def effect(part: Part) -> Effect | None:
        return scope.effect(swaps[part]) if part in swaps else None

    def lag_block(part: Part) -> LagBlock:
        lags = range(plan.windows.lookback, 0, -1)[part.start : part.stop]
        return LagBlock(lags[-1], lags[0], effect(part))

    return Effects(
        spread=scope.spread,
        swaps=len(plan.swaps.donors),
        features=tuple(Driver(name, (), effect(Part((name,)))) for name in plan.columns),
        groups=tuple(Driver(name, members, effect(Part(members))) for name, members in plan.config.groups.items()),
        streams={stream: effect(Part(members)) for stream, members in plan.windows.names.items() if members},
        lags=tuple(map(lag_block, stretches_of_past(plan))),
    )
