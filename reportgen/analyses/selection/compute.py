from collections.abc import Iterator
from itertools import permutations

import numpy as np

from reportgen.analyses.analysis import Absent, gap_reason
from reportgen.analyses.audit import Audit
from reportgen.analyses.capture.compute import tensors
from reportgen.analyses.importance import CLEARLY_LARGER, Driver, Importance
from reportgen.analyses.selection import Concordance, Selection, Weight

UNEVEN = 1.5  # times an even share of the weight


def compute(audit: Audit) -> Selection | Absent:
    weights, model = {weight.name: weight for weight in _weights(audit)}, audit.experiment.model.description
    if not weights and (model.unread_selection or model.unlabelled_selection):
        return Absent("selection-unread")
    if not weights:
        return Absent(gap_reason(audit.gaps, "attention") or "no-selection")
    importance = audit.need(Importance)
    # A weight is of one stream, so a variable's parts are judged one by one.
    drivers = {driver.name: driver for driver in (*importance.groups, *importance.ungrouped())}
    weighed = [(weight, drivers[name]) for name, weight in weights.items() if name in drivers]
    streams = dict.fromkeys(weight.stream for weight, _ in weighed)
    rated = [(own.name, weight.mean / weight.even, own.rating.possible) for weight, own in weighed if own.rating]
    return Selection(
        weights=weights,
        concordance={stream: _concordance([own for own in weighed if own[0].stream == stream]) for stream in streams},
        understated=tuple(name for name, ratio, tiers in rated if tiers == ("high",) and ratio < 1 / UNEVEN),
        overstated=tuple(name for name, ratio, tiers in rated if tiers == ("low",) and ratio > UNEVEN),
    )


def _weights(audit: Audit) -> Iterator[Weight]:
    covariates, captured = audit.covariates, tensors(audit).selection
    for name, members in (*((name, (name,)) for name in covariates.columns), *covariates.groups.items()):
        streams, columns = zip(*(covariates.columns[member] for member in members), strict=True)
        if len(set(streams)) == 1 and streams[0] in captured:
            own = captured[streams[0]][:, list(columns)].sum(axis=1, dtype="f8")
            low, middle, high = np.percentile(own, [10, 50, 90]).tolist()
            even = len(members) / len(covariates.windows.names[streams[0]])
            yield Weight(name, streams[0], float(own.mean()), (low, middle, high), even)


def _concordance(weighed: list[tuple[Weight, Driver]]) -> Concordance:
    # A large group has a large sum anyway, so its weight for each column may also put it in order.
    ordered = [
        first.mean > second.mean or first.mean / first.even > second.mean / second.even
        for (first, larger), (second, smaller) in permutations(weighed, 2)
        if _clearly_stronger(larger, smaller)
    ]
    return Concordance(len(ordered), sum(ordered))


def _clearly_stronger(larger: Driver, smaller: Driver) -> bool:
    """Only such pairs can judge the weights: the order of near-equal or idle drivers is noise."""
    if not larger.effect or not smaller.effect or larger.tier == "low" or larger.between != smaller.between:
        return False
    first, second = larger.effect.change, smaller.effect.change
    return first.value >= CLEARLY_LARGER * second.value and first.bounds()[0] > second.bounds()[1]
