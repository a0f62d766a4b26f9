"""What happens when an attention layer may not choose, or loses a head."""

import numpy as np

from reportgen.measure.shifts import Shift, measure_shifts
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Gate
from reportgen.progress import Progress
from reportgen.results.common import record


@record
class Gated:
    """One layer's."""

    uniform: Shift
    heads: list[Shift]


def measure_gates(plan: Plan, probe: Probe, progress: Progress) -> list[Gated]:
    gates = [Gate(n, head) for n, layer in enumerate(probe.layers) for head in (None, *range(layer.heads))]
    if not gates or not (gate := probe.gate):
        return []
    rows = np.arange(len(plan.rows))
    shifts = iter(
        measure_shifts(plan, probe, lambda batch, _: gate(batch, gates), rows, "Switching attention off", progress)
    )
    return [Gated(next(shifts), [next(shifts) for _ in range(layer.heads)]) for layer in probe.layers]


def choose_main_layer(probe: Probe, gated: list[Gated]) -> int | None:
    """Cross-attention or, lacking it, the layer that matters most."""

    def standing(n: int) -> tuple[bool, float]:
        return probe.layers[n].role == "cross", probe.layout.explained(gated[n].uniform.size).mean() if gated else 0.0

    return max((n for n, layer in enumerate(probe.layers) if layer.keys > 1), key=standing, default=None)
