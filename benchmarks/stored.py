"""A whole `evaluate` against utilsforecast's six scores, on a table the size of the M5 competition's.

python -m benchmarks.stored [--times 10 --folder DIR]
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import reportgen

SERIES, HORIZON, CUTOFFS, MODELS = 30_490, 28, 4, ("first", "second", "third")


def backtest(part: int = 0) -> pd.DataFrame:
    """Sparse daily sales, as Nixtla's libraries write their forecasts."""
    rng, days = np.random.default_rng(part), pd.date_range("2016-01-01", periods=CUTOFFS * HORIZON + 1)
    mean = rng.lognormal(0, 1, (SERIES, 1)) * (1 + 0.2 * np.sin(np.arange(CUTOFFS * HORIZON) * 2 * np.pi / 7))
    ids = pd.array([f"item_{part}_{n:05}" for n in range(SERIES)], "str")
    columns = {
        "unique_id": ids.repeat(CUTOFFS * HORIZON),
        "ds": np.tile(days[1:], SERIES),
        "cutoff": np.tile(days[:-1:HORIZON].repeat(HORIZON), SERIES),
        "y": rng.poisson(mean).ravel().astype(float),
    }
    return pd.DataFrame(
        columns | {name: (mean * rng.lognormal(0, 0.1 * n, mean.shape)).ravel() for n, name in enumerate(MODELS, 1)}
    )


def fastest(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def against_utilsforecast() -> None:
    import polars
    from utilsforecast import evaluation, losses

    table = backtest()
    scores = [losses.mae, losses.rmse, losses.bias, losses.nd, losses.smape, losses.mape]
    print(f"{len(table):,} rows")
    for name, frame in (("pandas", table), ("polars", polars.from_pandas(table))):
        ours, theirs = fastest(partial(reportgen.evaluate, frame)), fastest(partial(evaluation.evaluate, frame, scores))
        print(f"{name}: evaluate {ours:.2f} s, utilsforecast {theirs:.2f} s, ratio {ours / theirs:.2f}")


def from_a_folder(folder: Path, times: int) -> None:
    folder.mkdir(exist_ok=True)
    for part in range(times):
        backtest(part).to_parquet(folder / f"{part}.parquet")
    start = time.perf_counter()
    rows = reportgen.evaluate(folder).scope.scored
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{rows:,} rows: {time.perf_counter() - start:.0f} s, peak memory {peak:.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="write the table there, and measure the memory of reading it")
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()
    from_a_folder(given.folder, given.times) if given.folder else against_utilsforecast()
