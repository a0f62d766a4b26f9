"""Every question to the model, each after those it draws on."""

from collections.abc import Callable
from typing import TypeVar

from reportgen.measure.capture import NOTHING_READ, Readings, read_tensors
from reportgen.measure.directions import measure_rises
from reportgen.measure.forecasts import Forecasts, measure_forecasts
from reportgen.measure.gates import Gated, choose_main_layer, measure_gates
from reportgen.measure.integrated import Attributions, measure_attributions
from reportgen.measure.pointing import Pointed, measure_pointing
from reportgen.measure.quarters import Quarters, split_quarters
from reportgen.measure.responses import measure_responses
from reportgen.measure.saliency import Slopes, measure_random_similarity, measure_slopes
from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, measure_swaps
from reportgen.measure.training_error import TrainingErrors, measure_training_errors
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe, failure
from reportgen.progress import Progress, silent
from reportgen.results.common import Array, record
from reportgen.results.gaps import Capability, Gap
from reportgen.results.integrated import Response
from reportgen.results.model import Model

T = TypeVar("T")


@record
class Measurements:
    model: Model
    compared_windows: int
    largest_change: float  # in the model's units
    forecasts: Forecasts
    swaps: dict[Part, Shift]
    responses: tuple[Response, ...]
    rises: dict[str, Array]
    training_errors: TrainingErrors | None
    gated: list[Gated]
    pointed: list[Pointed]
    main_layer: int | None
    quarters: Quarters | None
    readings: Readings
    slopes: Slopes | None
    random_similarity: tuple[float, ...]
    attributions: Attributions | None
    gaps: dict[Capability, Gap]


def measure(plan: Plan, probe: Probe, progress: Progress = silent) -> Measurements:
    gaps = dict(probe.gaps)

    def attempt(capability: Capability, offered: object, work: Callable[[], T], otherwise: T) -> T:
        if not offered:
            gaps.setdefault(capability, Gap("missing"))
            return otherwise
        try:
            return work()
        except Exception as error:  # whatever a model's own code raises, the rest of the audit stands
            gaps[capability] = failure(error)
            return otherwise

    forecasts = measure_forecasts(plan, probe, progress)
    swaps = measure_swaps(plan, probe, progress)
    quarters = split_quarters(plan, forecasts)

    gated: list[Gated] = attempt("gates", probe.gate, lambda: measure_gates(plan, probe, progress), [])
    main, example = choose_main_layer(probe, gated), forecasts.examples["typical"]
    readings = attempt(
        "attention", probe.capture, lambda: read_tensors(plan, probe, main, quarters, example, progress), NOTHING_READ
    )
    pointed: list[Pointed] = []
    if gated:
        pointed = attempt("gates", True, lambda: measure_pointing(plan, probe, readings.maps, gated, progress), [])

    slopes = attempt("gradients", probe.gradient, lambda: measure_slopes(plan, probe, swaps, progress), None)
    similarity: tuple[float, ...] = ()
    attributions = None
    if slopes:
        attributions = attempt(
            "integration", True, lambda: measure_attributions(plan, probe, forecasts, slopes.measurable, progress), None
        )
    if slopes and slopes.by_pair[:, slopes.measurable].any() and probe.model.parameters:
        similarity = attempt("random-weights", probe.reweighted, lambda: measure_random_similarity(plan, probe), ())
    return Measurements(
        model=probe.model,
        compared_windows=probe.compared_windows,
        largest_change=probe.largest_change,
        forecasts=forecasts,
        swaps=swaps,
        responses=measure_responses(plan, probe, _ungrouped_by_effect(plan, probe, swaps)),
        rises=measure_rises(plan, probe),
        training_errors=measure_training_errors(plan, probe),
        gated=gated,
        pointed=pointed,
        main_layer=main if readings.maps else None,
        quarters=quarters,
        readings=readings,
        slopes=slopes,
        random_similarity=similarity,
        attributions=attributions,
        gaps=gaps,
    )


def _ungrouped_by_effect(plan: Plan, probe: Probe, swaps: dict[Part, Shift]) -> list[str]:
    """Groups get no curve: moving one member of a one-hot or sin/cos pair makes inputs that cannot occur."""
    grouped = {member for members in plan.groups.values() for member in members}
    shifts = {name: swaps.get(Part((name,))) for name in plan.columns if name not in grouped}
    sizes = {
        name: size for name, shift in shifts.items() if shift and (size := probe.layout.explained(shift.size).mean())
    }
    return sorted(sizes, key=lambda name: -sizes[name])
