"""Inputs that move together. Permuted apart, they make impossible windows, in which their effects do not cancel."""

from collections import Counter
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

Groups = Mapping[str, tuple[str, ...]]


def find_groups(
    windows: Windows, series: Series, declared: Groups, variables: Groups, least_correlation: float
) -> dict[str, tuple[str, ...]]:
    """Sets outside the declared groups in which every two are that correlated.

    A variable that is in several streams is never split. It joins only other such variables, and only if they move
    together in each of those streams.
    """
    if len(windows) < FEWEST_WINDOWS:
        return {}
    grouped = {member for members in declared.values() for member in members}
    taken = {*declared, *(name for names in windows.names.values() for name in names)}
    owners = {part: name for name, parts in variables.items() for part in parts}
    sets, of_variables = list[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for stream in windows.names:
        sets += _correlated(windows, stream, series, {*grouped, *owners}, least_correlation)
        for parts in _correlated(windows, stream, series, taken - owners.keys(), least_correlation):
            of_variables[tuple(name for name in variables if not set(parts).isdisjoint(variables[name]))] += 1
    sets += [names for names, streams in of_variables.items() if all(len(variables[n]) == streams for n in names)]
    found = {}
    for names in sets:
        name = " & ".join(names) if len(names) < 4 else f"{names[0]} & {len(names) - 1} more"
        members = tuple(part for own in names for part in variables.get(own, (own,)))
        found[f"{name} (together)" if name in taken else name] = members
    return found


def _correlated(
    windows: Windows, stream: Stream, series: Series, left_out: set[str], least: float
) -> Iterator[tuple[str, ...]]:
    values, names = windows.inputs[stream], windows.names[stream]
    if len(set(names) - left_out) < 2:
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
