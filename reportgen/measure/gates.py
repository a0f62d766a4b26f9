"""What happens when an attention layer may not choose, or is given another window's output."""

from dataclasses import replace
from itertools import islice

from reportgen.measure.shifts import Shift, measure_shifts
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Gate, Graft, Variants
from reportgen.progress import Progress
from reportgen.results.common import Inputs, record


@record
class Gated:
    """One layer's."""

    uniform: Shift
    grafted: Shift  # when its output is another window's
    heads: list[Shift]  # the same, of each head alone


def measure_gates(plan: Plan, probe: Probe, progress: Progress) -> list[Gated]:
    changes: list[Gate | Graft] = []
    for n, layer in enumerate(probe.layers):
        changes += [Gate(n), Graft(n), *(Graft(n, head) for head in range(layer.heads))]
    if not changes or not (gate := probe.gate):
        return []
    swaps = plan.swaps.take(slice(len(plan.rows)))

    def vary(batch: Inputs, place: slice) -> Variants:
        return gate(batch, plan.windows.take(swaps.donors[place]), changes)

    shifts = iter(measure_shifts(plan, probe, vary, swaps, "Switching attention off", progress))
    return [
        Gated(replace(next(shifts), swaps=None), next(shifts), list(islice(shifts, layer.heads)))
        for layer in probe.layers
    ]


def choose_main_layer(probe: Probe, gated: list[Gated]) -> int | None:
    """Cross-attention or, lacking it, the layer that matters most."""

    def standing(n: int) -> tuple[bool, float]:
        return probe.layers[n].role == "cross", probe.layout.explained(gated[n].uniform.size).mean() if gated else 0.0

    return max((n for n, layer in enumerate(probe.layers) if layer.keys > 1), key=standing, default=None)
