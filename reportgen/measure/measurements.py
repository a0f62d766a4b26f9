"""Every question to the model, each after those it draws on."""

from collections.abc import Callable
from typing import TypeVar

from reportgen.measure.behaviour import Conduct, measure_behaviour
from reportgen.measure.capture import NOTHING_READ, Readings, read_tensors
from reportgen.measure.departures import Distances, measure_distances
from reportgen.measure.directions import measure_rises
from reportgen.measure.forecasts import Forecasts, measure_forecasts
from reportgen.measure.gates import Gated, choose_main_layer, measure_gates
from reportgen.measure.integrated import Attributions, measure_attributions
from reportgen.measure.pointing import Pointed, measure_pointing
from reportgen.measure.quarters import Quarters, split_quarters
from reportgen.measure.ranking import Ranking
from reportgen.measure.saliency import Slopes, measure_random_similarity, measure_slopes
from reportgen.measure.shifts import Shift
from reportgen.measure.stories import Told, measure_stories
from reportgen.measure.swaps import Part, every_part, measure_swaps
from reportgen.measure.training_error import TrainingErrors, measure_training_errors
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe, failure
from reportgen.progress import Progress, silent
from reportgen.results.common import Array, record
from reportgen.results.gaps import Capability, Gap
from reportgen.results.model import Model

T = TypeVar("T")


@record
class Measurements:
    model: Model
    compared_windows: int
    largest_change: float  # in the model's units
    forecasts: Forecasts
    swaps: dict[Part, Shift]
    conduct: Conduct
    told: list[Told]
    distances: Distances | None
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
    swaps = measure_swaps(plan, probe, progress, every_part(plan))
    ranking = Ranking(plan, forecasts, swaps)
    conduct = measure_behaviour(plan, probe, forecasts, ranking, progress)
    told = list(measure_stories(plan, probe, forecasts, ranking, progress))
    quarters = split_quarters(plan, forecasts)

    gated: list[Gated] = attempt("gates", probe.gate, lambda: measure_gates(plan, probe, progress), [])
    main, example = choose_main_layer(probe, gated), forecasts.examples["typical"]
    readings = attempt(
        "attention",
        probe.capture,
        lambda: read_tensors(plan, probe, main, quarters, example, [story.row for story in told], progress),
        NOTHING_READ,
    )
    pointed: list[Pointed] = []
    distances = None
    if gated:
        pointed = attempt("gates", True, lambda: measure_pointing(plan, probe, readings.maps, gated, progress), [])
        distances = attempt("gates", True, lambda: measure_distances(plan, probe, readings.maps), None)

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
        conduct=conduct,
        told=told,
        distances=distances,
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
