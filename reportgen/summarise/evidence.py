"""Every section's summary, over all the windows."""

from collections.abc import Sequence

from reportgen.measure.baselines import forecast_baselines
from reportgen.measure.measurements import Measurements
from reportgen.measure.reruns import Retrained
from reportgen.plan.plan import Plan
from reportgen.results import Evidence
from reportgen.results.capture import Capture
from reportgen.results.data import History
from reportgen.results.horizon import Horizon
from reportgen.results.provenance import Provenance
from reportgen.summarise.accuracy import summarise_accuracy
from reportgen.summarise.attention import summarise_attention
from reportgen.summarise.behaviour import summarise_behaviour
from reportgen.summarise.contrast import summarise_contrast
from reportgen.summarise.data import summarise_data
from reportgen.summarise.departures import summarise_departures
from reportgen.summarise.effects import summarise_effects
from reportgen.summarise.failures import summarise_directions, summarise_failures
from reportgen.summarise.fairness import summarise_fairness
from reportgen.summarise.heads import summarise_heads
from reportgen.summarise.integrated import summarise_integrated
from reportgen.summarise.outputs import summarise_outputs, summarise_range
from reportgen.summarise.reruns import summarise_rerun
from reportgen.summarise.saliency import summarise_saliency
from reportgen.summarise.scope import Scope
from reportgen.summarise.selection import summarise_selection
from reportgen.summarise.stories import summarise_stories
from reportgen.summarise.summary import summarise_methods


def summarise(
    plan: Plan,
    measured: Measurements,
    history: History | None,
    provenance: Provenance,
    reruns: Sequence[Retrained] = (),
) -> Evidence:
    scope, readings, quarters = Scope(plan, measured.forecasts), measured.readings, measured.quarters
    layers = range(len(readings.maps))
    attention = [summarise_attention(measured, n, scope, private=not plan.config.include_windows) for n in layers]
    main = None if measured.main_layer is None else readings.maps[measured.main_layer]
    effects = summarise_effects(plan, measured.swaps, scope)
    saliency = summarise_saliency(plan, measured, scope)
    integrated = summarise_integrated(plan, measured, effects, scope)
    baselines, cross_fitted = ({}, False) if plan.actual is None else forecast_baselines(plan, scope.blocks)
    accuracy = summarise_accuracy(plan, measured.forecasts, baselines, cross_fitted, scope)
    real_per_unit = plan.scale.slope(measured.forecasts.values[:1], slice(1)).max()
    return Evidence(
        provenance=provenance,
        config=plan.config,
        settings=plan.settings,
        features=plan.features,
        effects=effects,
        data=summarise_data(plan, measured, accuracy, scope, history),
        fairness=summarise_fairness(plan, measured, scope),
        failures=summarise_failures(plan, measured.forecasts, baselines, effects),
        directions=summarise_directions(plan, measured.rises, scope),
        capture=Capture(
            layers=tuple(totals.layer for totals in readings.maps),
            selection_shapes=readings.selection_shapes,
            compared_windows=measured.compared_windows,
            largest_change=float(measured.largest_change * real_per_unit),
        ),
        selection=summarise_selection(plan, readings.selection),
        cross=tuple(studied for studied in attention if studied.layer.role == "cross"),
        hierarchy=tuple(studied for studied in attention if studied.layer.role != "cross"),
        main_layer=main.layer.name if main else None,
        heads=tuple(summarise_heads(measured, n, scope) for n in layers),
        saliency=saliency,
        horizon=Horizon(main.entropy_over(0) if main else None),
        contrast=summarise_contrast(plan, quarters, readings.quarters, scope) if quarters else None,
        integrated=integrated,
        summary=summarise_methods(plan, effects, saliency, integrated),
        gaps=measured.gaps,
        behaviour=summarise_behaviour(measured.conduct, effects, scope),
        stories=summarise_stories(plan, measured),
        range=summarise_range(plan, measured.forecasts, measured.swaps),
        outputs=summarise_outputs(plan, measured.forecasts, measured.swaps),
        departures=summarise_departures(plan, measured.forecasts, measured.distances) if measured.distances else None,
        reruns=tuple(summarise_rerun(plan, run) for run in reruns),
    )
