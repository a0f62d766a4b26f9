"""Real libraries' backtests, and the manual's recipes for them. Each test is skipped where its library is missing."""

import os
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.stored import history

pytestmark = pytest.mark.filterwarnings("ignore")
MANUAL = (Path(__file__).parents[2] / "docs" / "forecasts.md").read_text("utf-8")


def library(name):
    return import_module(name) if os.environ.get("WITH_LIBRARIES") else pytest.importorskip(name)


@pytest.mark.parametrize(
    ("name", "column"), [("Darts", "linear"), ("sktime", "weekly"), ("skforecast", "pred")]
)  # fmt: skip
def test_the_recipe_gives_that_librarys_errors_by_step(name, column):
    library(name.lower())
    names = {"pd": pd, "sales": history(days=196)}
    exec(re.search(rf"### {name}\n.*?```py\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    results = reportgen.evaluate(names["cv"], actuals=names["sales"])
    cv = names["cv"].reset_index().rename(columns={"index": "ds", "level": "unique_id"} if name == "skforecast" else {})
    errors = cv.merge(names["sales"]).eval(f"abs({column} - y)")
    assert (results.scope.series, results.scope.horizon, results.scope.scored) == (4, 7, len(cv))
    assert reportgen.metrics(results)["mae"] == pytest.approx(errors.mean())
    assert "baseline_mae.persistence" in reportgen.metrics(results)


def test_the_league_has_utilsforecasts_scores():
    models, losses = library("statsforecast.models"), library("utilsforecast.losses")
    sales = history(days=196)
    forecaster = library("statsforecast").StatsForecast([models.SeasonalNaive(7), models.HistoricAverage()], freq="D")
    cv = forecaster.cross_validation(h=7, df=sales, n_windows=6, step_size=7, level=[80])
    league = reportgen.frames(reportgen.evaluate(cv, actuals=sales))["league"].set_index("model")
    assert len(league) == 2
    pooled, by_series = cv.drop(columns="cutoff").assign(unique_id="all"), cv.drop(columns="cutoff")
    trained = sales[sales["ds"] <= cv["cutoff"].min()]
    for model, ours in league.iterrows():
        bounds = [
            losses.quantile_loss(pooled, {model: f"{model}-{end}-80"}, q=q) for end, q in (("lo", 0.1), ("hi", 0.9))
        ]
        theirs = {
            **{name: getattr(losses, name)(pooled, [model])[model].item() for name in ("mae", "rmse", "bias")},
            "wape": losses.nd(pooled, [model])[model].item(),
            "mase": losses.mase(by_series, [model], 7, trained)[model].mean(),
            "wis": 2 * np.mean([own[model].item() for own in bounds]),
        }
        assert ours[list(theirs)].to_dict() == pytest.approx(theirs)
        assert ours["coverage"] == pytest.approx({"80": losses.coverage(pooled, [model], 80)[model].item()})
