"""Stored forecasts: each layout, the league's numbers against pandas, and planted mistakes."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen import InputError, evaluate
from reportgen.analyses.calibration import Calibration
from reportgen.analyses.league import League
from reportgen.cli.main import run
from reportgen.data import limits
from tests.output.reading import words
from tests.stored import backtest, history, with_range

SALES = history()
CV = backtest(SALES)
RANGED = with_range(with_range(CV, "good"), "poor")


def league(results):
    return reportgen.frames(results)["league"].set_index("model")


def alarms(results):
    return {found.check for found in results.findings if found.status in ("warn", "fail")}


@pytest.fixture(scope="module")
def results():
    return evaluate(RANGED, actuals=SALES)


def test_a_sound_model_is_clear_and_a_poor_one_is_stopped(results):
    assert (results.scope.model, results.verdict.model) == ("good", "clear")
    assert evaluate(RANGED, actuals=SALES, model="Poor").finding("beats-baseline").status == "fail"
    text = words(results)
    assert "Use good." in text
    assert "poor is clearly worse" in text
    assert "ttention" not in text


def test_the_scores_are_those_of_pandas(results):
    errors, ours = RANGED["poor"] - RANGED["y"], league(results).loc["poor"]
    earlier = SALES[SALES["ds"] <= CV["cutoff"].min()].groupby("unique_id")["y"]
    scales = earlier.apply(lambda y: y.diff(7).abs().mean())
    low, high, y = RANGED["poor-lo-80"], RANGED["poor-hi-80"], RANGED["y"]
    winkler = high - low + 10 * ((low - y).clip(0) + (y - high).clip(0))
    assert ours[["mae", "rmse", "bias", "wape", "mase", "wis"]].tolist() == pytest.approx(
        [
            *(errors.abs().mean(), (errors**2).mean() ** 0.5, errors.mean(), errors.abs().sum() / y.sum()),
            (errors.abs() / CV["unique_id"].map(scales)).mean(),
            0.1 * winkler.mean(),
        ]
    )
    assert ours["coverage"] == pytest.approx({"80": y.between(low, high).mean()})
    assert results.need(League).entries[1].total.mae == pytest.approx(errors.groupby(CV["ds"]).sum().abs().mean())


def test_the_interval_score_splits_into_width_and_the_two_misses(results):
    score, (low, high, y) = results.need(Calibration).score, (RANGED[n] for n in ("good-lo-80", "good-hi-80", "y"))
    assert (score.width, score.over, score.under) == pytest.approx(
        (0.1 * (high - low).mean(), (low - y).clip(0).mean(), (y - high).clip(0).mean())
    )
    assert score.naive == "seasonal"
    assert score.wis.value / score.naive_wis == pytest.approx(2**-0.5, rel=0.08)  # a difference has twice the variance


def test_every_series_has_its_row(results):
    rows = reportgen.frames(results)["series"].set_index("series")
    assert rows["mae"].to_dict() == pytest.approx(
        (CV["good"] - CV["y"]).abs().groupby(CV["unique_id"]).mean().to_dict()
    )
    assert set(rows["best"]) == {"good"}


def test_skipping_the_hard_forecasts_wins_nothing():
    hard = (CV["poor"] - CV["y"]).abs() > 15
    table = league(evaluate(CV.assign(copy=CV["poor"].mask(hard)), model="poor"))
    assert table.loc["copy", "mae"] == pytest.approx(table.loc["poor", "mae"])
    assert table["missing"].to_dict() == {"copy": hard.sum(), "poor": 0, "good": 0}


def test_a_model_with_hardly_any_forecasts_is_named_and_not_ranked():
    found = evaluate(CV.assign(brief=CV["good"].where(CV.index < 20))).need(League)
    assert (list(found.unranked), found.forecasts) == (["brief"], len(CV))


def test_equal_models_are_seldom_told_apart_and_their_average_wins():
    trials = [evaluate(backtest(SALES, seed=n, a=0.1, b=0.1, c=0.1)).need(League) for n in range(20)]
    assert sum(not all(entry.among_best for entry in own.entries) for own in trials) <= 2
    assert np.mean([own.average.change.value for own in trials]) == pytest.approx((2 / 3) ** 0.5 - 1, abs=0.02)


def hub(cv):
    levels = {"good-lo-80": 0.1, "good": 0.5, "good-hi-80": 0.9}
    long = cv.melt(["unique_id", "ds", "cutoff"], list(levels))
    return pd.DataFrame(
        {
            "model_id": "good",
            "location": long["unique_id"],
            "reference_date": long["cutoff"] + pd.Timedelta(days=1),
            "target_end_date": long["ds"],
            "output_type": "quantile",
            "output_type_id": long["variable"].map(levels),
            "value": long["value"],
        }
    )


ONE = with_range(CV.drop(columns="poor"), "good")
LAYOUTS = {
    "hub": hub,
    "neuralforecast": lambda cv: cv.rename(columns={"good": "good-median", "good-lo-80": "good_ql0.1"}),
    "prophet": lambda cv: cv.rename(columns={"good": "yhat", "good-lo-80": "yhat_lower", "good-hi-80": "yhat_upper"}),
    "autogluon": lambda cv: (
        cv.drop(columns=["y", "cutoff"])
        .set_axis(["item_id", "timestamp", "mean", "0.1", "0.9"], axis=1)
        .assign(fold=cv["cutoff"].factorize()[0])
        .set_index(["item_id", "timestamp"])
    ),
    "leads": lambda cv: cv.drop(columns="cutoff").assign(horizon=(cv["ds"] - cv["cutoff"]).dt.days),
    "capitals": lambda cv: cv.rename(columns=str.upper).sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_errors_and_baselines(layout):
    expected = reportgen.metrics(evaluate(ONE, actuals=SALES))
    found = reportgen.metrics(evaluate(LAYOUTS[layout](ONE), actuals=SALES, level=80))
    for name in ("mae", "mase", "range_width", "baseline_mae.persistence", "baseline_mae.seasonal"):
        assert found[name] == pytest.approx(expected[name]), name


@pytest.mark.parametrize("saved", [{"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}, {"sep": "\t"}])
def test_a_file_as_it_is_saved(folder, saved):
    (folder / "cv.csv").write_text("Backtest of May\n\n" + CV.to_csv(index=False, **saved) + "\n\n", "utf-8-sig")
    assert league(evaluate("cv.csv"))["mae"].to_dict() == pytest.approx(league(evaluate(CV))["mae"].to_dict())


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 5), st.floats(0, 0.5))
def test_any_rows_in_any_order_give_the_plain_error(seed, horizon, cutoffs, lost):
    cv = backtest(SALES, cutoffs + 1, horizon, seed).sample(frac=1 - lost, random_state=seed)
    numbered = cv.assign(**{name: (cv[name] - SALES["ds"].min()).dt.days for name in ("ds", "cutoff")})
    for table in (cv, numbered):
        assert league(evaluate(table)).loc["poor", "mae"] == pytest.approx((cv["poor"] - cv["y"]).abs().mean())


def sheet(**columns):
    one = CV[CV["unique_id"] == "shop 0"]
    return pd.DataFrame({"Date": one["ds"], "Actual": one["y"], "Plan": one["good"]}).assign(**columns)


def test_without_a_cutoff_no_baseline_is_newer_than_the_horizon():
    found = reportgen.metrics(evaluate(sheet(), horizon=3))
    assert found["baseline_mae.persistence"] == pytest.approx(sheet()["Actual"].diff(3).abs().mean())
    assert "baseline_mae.persistence" not in reportgen.metrics(evaluate(sheet()))


def test_single_forecasts_are_sliced_by_their_own_weekday():
    slices = reportgen.frames(evaluate(sheet(), horizon=1))["slices"].query("by == 'weekday'")
    errors = (sheet()["Plan"] - sheet()["Actual"]).abs().groupby(sheet()["Date"].dt.day_name()).mean()
    assert slices.set_index("value")["mae"].to_dict() == pytest.approx(errors.to_dict(), rel=0.1)


def test_a_sheet_that_slipped_a_row_is_caught_and_an_honest_lag_is_not():
    found = evaluate(sheet(Plan=sheet()["Plan"].shift()), horizon=7).finding("forecasts-aligned")
    assert (found.status, found.reason) == ("fail", "late")
    walk = pd.Series(np.random.default_rng(0).normal(size=len(sheet())).cumsum())
    assert evaluate(sheet(Actual=walk, Plan=walk.shift(7)), horizon=7).status("forecasts-aligned") == "pass"


@pytest.mark.parametrize(
    ("check", "cv"),
    [
        ("quantiles-calibrated", with_range(CV, "good", 0.4)),
        ("unbiased", CV.assign(good=CV["good"] * 0.85)),
        ("forecasts-aligned", CV.assign(good=CV["good"] / 1000)),
        ("weak-spots", CV.assign(good=CV["good"].mask(CV["unique_id"] == "shop 1", CV["good"] * 0.6))),
    ],
)
def test_a_planted_mistake_is_named(check, cv):
    assert check in alarms(evaluate(cv, actuals=SALES, model="good"))


def test_the_true_mean_of_rare_sales_has_no_weak_spot():
    rng, cv = np.random.default_rng(0), backtest(history(1500, 112), 4, 28, mean=0)
    cv["mean"] = rng.lognormal(-0.5, 1.2, 1500).repeat(112)
    assert "weak-spots" not in alarms(evaluate(cv.assign(y=rng.poisson(cv["mean"]))))


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (pd.concat([CV.assign(run="old"), CV.assign(run="new", good=0)]), {}, "'run' would separate them"),
        (CV.drop(columns="y"), {}, "give them as actuals"),
        (CV, {"model": "god"}, "'good'"),
        (CV, {"actuals": SALES.assign(y=SALES["y"] * 1000)}, "same units"),
        (CV.assign(sales=CV["y"]), {}, "only repeats the actual values"),
        (CV.assign(good_lower=0, good_upper=1000), {}, "in percent, as level"),
        (CV, {"horizon": 7}, "Leave out horizon"),
    ],
)
def test_a_refusal_names_its_remedy(table, options, said):
    with pytest.raises(InputError, match=said):
        evaluate(table, **options)


@pytest.mark.parametrize("limit", ["FORECAST_ROWS", "FORECAST_CELLS"])
def test_a_table_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="limit of 1,000"):
        evaluate(CV)


def test_market_holidays_are_no_steps():
    days = pd.bdate_range("1969-06-02", periods=620).delete(np.arange(7, 620, 31))
    prices = pd.DataFrame({"ds": days, "y": 100 + np.random.default_rng(0).normal(size=600).cumsum()})
    cv = pd.concat(prices[n : n + 5].assign(cutoff=days[n - 1], last=prices["y"][n - 1]) for n in range(100, 595, 5))
    results = evaluate(cv, actuals=prices)
    found = reportgen.metrics(results)
    assert (results.scope.horizon, results.status("data-consistent")) == (5, "pass")
    assert found["baseline_mae.persistence"] == pytest.approx(found["mae"])
    assert results.provenance.period[1].startswith(f"{days[590]:%Y-%m-%d}")


def test_a_planners_subtotals_are_skipped_and_zeros_to_come_refused(folder):
    plan = CV.drop(columns="cutoff").set_axis(["SKU", "Day", "Actual sales", "Plan", "Budget"], axis=1)
    totals = [pd.DataFrame([{"SKU": f"{name} Total", "Plan": 1e6}]) for name in plan["SKU"].unique()]
    parts = [part for (_, own), total in zip(plan.groupby("SKU"), totals, strict=True) for part in (own, total)]
    pd.concat(parts).to_csv("plan.csv", index=False)
    assert evaluate("plan.csv", horizon=7).scope.scored == len(plan)
    plan.loc[plan["Day"] >= "2024-02-20", "Actual sales"] = 0
    with pytest.raises(InputError, match=r"from 2024-02-20.* are all 0"):
        evaluate(plan, horizon=7)


def test_the_order_of_rows_and_columns_is_not_hashed():
    for table in (RANGED, hub(ONE)):
        shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
        ours, theirs = (evaluate(own, actuals=SALES).provenance.data.sha256 for own in (table, shuffled))
        assert ours == theirs


def test_the_command_gates_verifies_and_compares(folder):
    CV.to_parquet("cv.parquet")
    CV.assign(poor=CV["poor"] + (CV.index == 5)).to_parquet("other.parquet")
    SALES.to_parquet("sales.parquet")
    for model, status in (("good", 0), ("poor", 1)):
        options = ["--actuals", "sales.parquet", "--model", model, "--fail-on", "fail", "-o", f"{model}.zip"]
        assert run(["evaluate", "cv.parquet", *options]) == status
    assert run(["verify", "good.zip", "--data", "cv.parquet", "--actuals", "sales.parquet", "--recompute"]) == 0
    assert run(["verify", "good.zip", "--data", "other.parquet"]) == 1
    assert run(["compare", "good.zip", "poor.zip", "-o", "changes.json"]) == 0
    assert json.loads((folder / "changes.json").read_text())["verdict"] == "worse"


def test_no_framework_is_loaded():
    code = (
        "import sys, reportgen; from tests import stored; reportgen.evaluate(stored.backtest(stored.history()));"
        "print({'keras', 'tensorflow', 'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
