"""Inputs that move together. Permuted apart, they make impossible windows, in which their effects do not cancel."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import distance

from reportgen.backtest.series import Series
from reportgen.data.windows import Windows
from reportgen.records import Stream
from reportgen.stats.sampling import evenly

SAMPLED_CELLS = 2**21
FEWEST_WINDOWS = 30  # in fewer, inputs line up by chance
FEWEST_CHANGES = 10  # two rare flags that were each on once are not the same input


def find_groups(
    windows: Windows, series: Series, declared: Mapping[str, tuple[str, ...]], least_correlation: float
) -> dict[str, tuple[str, ...]]:
    """Sets in one stream, outside the declared groups, in which every two are that correlated."""
    if len(windows) < FEWEST_WINDOWS:
        return {}
    grouped = {member for members in declared.values() for member in members}
    taken = {*declared, *(name for names in windows.names.values() for name in names)}
    found = {}
    for stream in windows.names:
        for members in _correlated(windows, stream, series, grouped, least_correlation):
            name = " & ".join(members) if len(members) < 4 else f"{members[0]} & {len(members) - 1} more"
            found[f"{name} (together)" if name in taken else name] = members
    return found


def _correlated(
    windows: Windows, stream: Stream, series: Series, left_out: set[str], least: float
) -> Iterator[tuple[str, ...]]:
    values, names = windows.inputs[stream], windows.names[stream]
    if len(names) < 2:
        return
    rows = evenly(len(windows), int(np.clip(SAMPLED_CELLS // values[0].size, 64, 2048)))
    # What a permutation would change is what has to move together.
    changes = (values[rows] - values[series.others(rows, np.random.default_rng(0))]).astype("f8")
    moving = (changes.reshape(len(rows), -1, len(names)) != 0).any(axis=1).sum(axis=0) >= FEWEST_CHANGES
    free = [n for n, name in enumerate(names) if moving[n] and name not in left_out]
    if len(free) < 2:
        return
    correlation = np.corrcoef(changes.reshape(-1, len(names))[:, free], rowvar=False)
    unlike = distance.squareform(1 - np.abs(np.nan_to_num(correlation)).clip(max=1), checks=False)
    clusters = hierarchy.fcluster(hierarchy.linkage(unlike, "complete"), 1 - least, "distance")
    for cluster in dict.fromkeys(clusters):
        if len(members := np.compress(clusters == cluster, free)) > 1:
            yield tuple(names[n] for n in members)
