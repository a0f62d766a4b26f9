"""What an intervention did to the forecast."""

from reportgen.records import ByStep, record
from reportgen.stats.estimate import Estimate


@record
class Effect:
    """Amounts are in the target's units."""

    change: Estimate  # mean |change in forecast|
    share: Estimate | None  # of the spread; None if the forecast never varies
    mae_change: Estimate | None  # None without a target
    by_step: ByStep  # the change at each forecast step
    by_step_error: ByStep  # its standard error, taking windows as independent
    mae_change_by_step: ByStep | None
    mae_rise: Estimate | None = None  # `mae_change` over the audited windows' MAE; None if they have next to none

    @property
    def strength(self) -> float:
        return (self.share or self.change).value

    def reaches(self, share: float) -> bool:
        return self.share is not None and self.share.value >= share

    def largest_step_share(self) -> float:
        if self.share is None or not self.change.value:
            return 0.0
        return float(self.share.value * self.by_step.max() / self.by_step.mean())
