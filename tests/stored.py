"""Weekly-patterned sales, and backtests of them in Nixtla's layout."""

import numpy as np
import pandas as pd

WEEK = np.array([1, 0.8, 0.9, 1, 1.1, 1.5, 0.7])


def expected(series, day):
    return 100 * (series + 1) * WEEK[day % 7]


def history(series=4, days=420, seed=0):
    code, day = np.divmod(np.arange(series * days), days)
    noise = np.random.default_rng(seed).normal(0, 0.1, len(day))
    return pd.DataFrame(
        {
            "unique_id": [f"shop {n}" for n in code],
            "ds": pd.Timestamp("2023-01-02") + pd.to_timedelta(day, "D"),
            "y": expected(code, day) + 100 * (code + 1) * noise,
        }
    )


def backtest(sales, cutoffs=40, horizon=7, seed=1, **models):
    """Each model is the expected value, with noise of that share of the series' level."""
    rng, day = np.random.default_rng(seed), (sales["ds"] - sales["ds"].min()).dt.days
    first = day.max() + 1 - cutoffs * horizon
    cv, day = sales[day >= first].reset_index(drop=True), day[day >= first].to_numpy()
    cv["cutoff"] = cv["ds"] - pd.to_timedelta((day - first) % horizon + 1, "D")
    code = cv["unique_id"].str[5:].astype(int).to_numpy()
    for name, noise in (models or {"good": 0, "poor": 0.15}).items():
        cv[name] = expected(code, day) + 100 * (code + 1) * noise * rng.standard_normal(len(cv))
    return cv


def with_range(cv, model, deviations=1.2816):
    half = deviations * 10 * (cv["unique_id"].str[5:].astype(int) + 1)
    return cv.assign(**{f"{model}-lo-80": cv[model] - half, f"{model}-hi-80": cv[model] + half})
