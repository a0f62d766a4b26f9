from collections.abc import Iterator

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients, Waterfall
from reportgen.analyses.integrated_gradients.attributor import Attributor
from reportgen.analyses.overview.compute import example_rows
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.saliency.scores import by_feature, feature_scores, group_scores, past_scores
from reportgen.progress import tracked
from reportgen.records import Array

PATH_CELLS = 2**18  # input values integrated at a time; each path keeps its gradients until it is complete


def compute(audit: Audit) -> IntegratedGradients | Absent:
    measurable = np.array([slope is not None for slope in audit.need(Saliency).features.values()])
    if not measurable.any():
        return Absent("no-gradient")
    return audit.attempt("integration", True, lambda: _integrate(audit, measurable)) or Absent("integration-failed")


def _integrate(audit: Audit, measurable: Array) -> IntegratedGradients:
    experiment = audit.experiment
    attributor = Attributor(experiment, measurable)
    rows, steps = experiment.pairs
    sums, errors, past = [], [], np.zeros(audit.covariates.windows.inputs["dynamic"].shape[1:])
    for part in tracked(
        experiment.chunks(len(rows), PATH_CELLS), len(rows), "Integrating gradients", experiment.progress
    ):
        attributions, part_errors = attributor.attribute(rows[part], steps[part])
        sums.append(by_feature(attributions))
        errors.append(part_errors)
        past += np.abs(attributions["dynamic"]).sum(axis=0) / len(rows)
    by_pair, completeness = np.concatenate(sums), np.concatenate(errors)
    features, groups = feature_scores(audit, by_pair, measurable), group_scores(audit, by_pair, measurable)
    return IntegratedGradients(
        reference=attributor.reference,
        scores=features | groups,
        past=past_scores(audit, past, measurable),
        median_error=float(np.median(completeness)),
        worst_error=float(completeness.max()),
        gradients_per_pair=attributor.gradients_taken / len(rows),
        waterfalls=tuple(_waterfalls(audit, attributor, measurable)),
        first_parts={name: features[name] for name in groups if name in features},
    )


def _waterfalls(audit: Audit, attributor: Attributor, measurable: Array) -> Iterator[Waterfall]:
    """The median step of the typical window, and the extreme step of the extreme one."""
    backtest, rows = audit.backtest, np.array(list(example_rows(audit).values()))
    point = backtest.forecast.point[rows]
    typical, extreme = np.argsort(point if backtest.actual is None else np.abs(backtest.errors[rows]))
    steps = np.array([typical[len(typical) // 2], extreme[-1]])
    sums, starts = by_feature(attributor.attribute(rows, steps)[0]), attributor.start_forecast(rows)
    for n, step in enumerate(steps.tolist()):
        columns = zip(audit.covariates.columns, sums[n].tolist(), measurable, strict=True)
        own = {name: attribution for name, attribution, known in columns if known}
        by_driver = {
            driver.name: sum(own.get(name, 0) for name in driver.features)
            for driver in audit.need(Importance).drivers()
            if not own.keys().isdisjoint(driver.features)
        }
        yield Waterfall(n, step + 1, float(starts[n, step]), float(point[n, step]), by_driver)
