"""Running every section's analysis, each after those it draws on."""

from reportgen.analysis.attention import choose_main_layer, measure_attention, measure_gates
from reportgen.analysis.capture import read_tensors
from reportgen.analysis.contrast import contrast_weightings, measure_contrast
from reportgen.analysis.data import example_rows, measure_data
from reportgen.analysis.effects import measure_effects
from reportgen.analysis.heads import measure_heads
from reportgen.analysis.horizon import measure_horizon
from reportgen.analysis.integrated import measure_integrated, reference_input
from reportgen.analysis.pairs import sample_pairs
from reportgen.analysis.saliency import measure_saliency
from reportgen.analysis.selection import measure_selection
from reportgen.analysis.study import Study
from reportgen.analysis.summary import measure_summary
from reportgen.results import Results
from reportgen.results.data import History
from reportgen.results.provenance import Provenance


def analyse(study: Study, history: History | None, provenance: Provenance) -> Results:
    """Every measurement, but no findings yet."""
    data = measure_data(study, history)
    effects = measure_effects(study)

    gates = measure_gates(study)
    main = choose_main_layer(study, gates)
    weightings = contrast_weightings(study)
    readings = read_tensors(study, main, weightings)
    attention = measure_attention(study, readings.maps, gates, example_rows(study)["typical"])

    pairs = sample_pairs(study)
    saliency = measure_saliency(study, pairs, effects)
    integrated = measure_integrated(study, pairs, reference_input(study), saliency, effects)
    return Results(
        provenance=provenance,
        config=study.config,
        settings=study.settings,
        features=study.features,
        effects=effects,
        data=data,
        capture=readings.section,
        selection=measure_selection(study, readings.selection, effects),
        cross=tuple(studied for studied in attention if studied.layer.role == "cross"),
        hierarchy=tuple(studied for studied in attention if studied.layer.role != "cross"),
        main_layer=None if main is None else attention[main].layer.name,
        heads=measure_heads(study, readings.maps, gates),
        saliency=saliency,
        horizon=measure_horizon(study, None if main is None else readings.maps[main], effects),
        contrast=measure_contrast(study, weightings, readings.weighted_maps),
        integrated=integrated,
        summary=measure_summary(study, effects, saliency, integrated),
    )
