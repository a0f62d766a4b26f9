"""What swapping each input, group, stream and stretch of the past does."""

from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, is_between, stretches_of_past
from reportgen.plan.plan import Plan
from reportgen.results.common import Effect
from reportgen.results.effects import Driver, Effects, LagBlock
from reportgen.summarise.scope import Scope


def summarise_effects(plan: Plan, swaps: dict[Part, Shift], scope: Scope) -> Effects:
    def effect(part: Part) -> Effect | None:
        return scope.effect(swaps[part], between=is_between(plan, part)) if part in swaps else None

    def driver(name: str, members: tuple[str, ...]) -> Driver:
        part = Part(members or (name,))
        return Driver(name, members, effect(part), is_between(plan, part), name in plan.found_groups)

    def lag_block(part: Part) -> LagBlock:
        lags = range(plan.windows.lookback, 0, -1)[part.start : part.stop]
        return LagBlock(lags[-1], lags[0], effect(part))

    return Effects(
        spread=scope.spread,
        swaps=len(plan.swaps.donors),
        features=tuple(driver(name, ()) for name in plan.columns),
        groups=tuple(driver(name, members) for name, members in plan.groups.items()),
        streams={stream: effect(Part(members)) for stream, members in plan.windows.names.items() if members},
        lags=tuple(map(lag_block, stretches_of_past(plan))),
        spread_between=scope.spread_between if plan.series.several else None,
    )
