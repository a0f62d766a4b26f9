"""An audit as tables, as flat metrics, and as a notebook shows it."""

from typing import TYPE_CHECKING, Any

from reportgen.analyses.importance import Importance
from reportgen.analyses.league import League
from reportgen.analyses.registry import applicable_checks
from reportgen.comparison import Comparison
from reportgen.output.json_keys import audit_keys
from reportgen.results import Results
from reportgen.results.findings import STATUSES

if TYPE_CHECKING:
    import pandas as pd

EFFECT = "permutation share mae_change tier between_series"


def frames(results: Results) -> dict[str, "pd.DataFrame"]:  # noqa: UP037 (inspect.signature would look for pd)
    """Return an audit's numbers as pandas tables, under the names that its JSON has.

    Parameters
    ----------
    results
        An audit, from `audit`, `fit` or `read`.

    Returns
    -------
    dict of DataFrame
        "drivers", "features", "findings", "baselines", "slices", "interactions", "league" and "series" have a
        row for each of those.
        "responses" has one for each point of a partial dependence curve, and "explanations" one for each explained
        window, driver and forecast step. A table with nothing to hold still has its columns.

    Examples
    --------
    >>> reportgen.frames(results)["findings"].query("status == 'fail'")  # doctest: +SKIP
    """
    import pandas as pd

    keys = audit_keys(results)
    responses = [
        {"name": curve["name"], "value": value, "forecast": forecast}
        for curve in keys["responses"]
        for value, forecast in zip(curve["values"], curve["forecast"], strict=True)
    ]
    contributions = [
        explanation | {"driver": name, "step": step, "part": part}
        for explanation in keys["explanations"]
        for name, parts in explanation["contributions"].items()
        for step, part in enumerate(parts, 1)
    ]
    tables = {
        "league": (keys["league"], "model missing mae rmse bias wape mase wis skill coverage among_best"),
        "drivers": (_drivers(results, keys), f"name label {EFFECT} effect_when_on"),
        "features": (keys["features"], f"name stream {EFFECT} vsn saliency integrated_gradients"),
        "findings": (keys["findings"], "check subject status value threshold reason"),
        "baselines": (keys["accuracy"]["baselines"] if keys["accuracy"] else [], "name mae gap"),
        "slices": (keys["slices"], "by value windows mae bias naive_mae ratio"),
        "responses": (responses, "name value forecast"),
        "interactions": (keys["interactions"], "pair strength share"),
        "explanations": (contributions, "window time series driver step part"),
    }
    tables["series"] = (_series(results), "series windows mae rmse bias wape mase naive_mae best")
    return {name: pd.DataFrame(rows, columns=columns.split()) for name, (rows, columns) in tables.items()}


def _series(results: Results) -> Any:
    if (league := results.get(League)) is None or (scores := league.series) is None:
        return []
    models = [*(entry.model for entry in league.entries), None]
    return vars(scores) | {"series": scores.names, "best": [models[n] for n in scores.best]}


def metrics(results: Results) -> dict[str, float]:
    """Return an audit's headline numbers, for an experiment tracker.

    Parameters
    ----------
    results
        An audit, from `audit`, `fit` or `read`.

    Returns
    -------
    dict of float
        "mae", "bias" and the like; "checks_fail" and the other counts; "baseline_mae.NAME" for each baseline; and
        "effect.NAME" for each driver, as a share of the spread. What was not measured is left out.

    Examples
    --------
    >>> mlflow.log_metrics(reportgen.metrics(results))  # doctest: +SKIP
    """
    keys = audit_keys(results)
    accuracy, ranges = keys["accuracy"] or {}, keys["range"] or {}
    statuses = [results.status(check) for check in applicable_checks(results.absent)]
    found = {name: accuracy.get(name) for name in ("mae", "mse", "bias", "wape", "mase", "wis")}
    found |= {f"range_{name}": ranges.get(name) for name in ("width", "pinball")}
    found |= {"spread": keys["spread"], "windows": keys["windows"]["usable"]}
    found |= {f"checks_{status}": statuses.count(status) for status in STATUSES}
    named = [(f"baseline_mae.{row['name']}", row["mae"]) for row in accuracy.get("baselines", ())]
    named += [(f"effect.{row['name']}", row["share"]) for row in _drivers(results, keys) if row["share"] is not None]
    for number, (name, value) in enumerate(named):
        plain = "".join(c if c.isalnum() or c in "_-." else "_" for c in name)[:200]
        found[f"{plain}_{number}" if plain in found else plain] = value
    return {name: float(value) for name, value in found.items() if value is not None}


def _drivers(results: Results, keys: dict[str, Any]) -> list[dict[str, Any]]:
    by_name, importance = {row["name"]: row for row in (*keys["features"], *keys["groups"])}, results.get(Importance)
    names = [driver.name for driver in importance.drivers()] if importance else []
    return [by_name[name] | {"label": results.config.labels.get(name, name)} for name in names]


def inline(document: Results | Comparison) -> str:
    """Page 1, as HTML."""
    from reportgen.figures import gallery
    from reportgen.output import html

    if not isinstance(document, Results):
        return html.front_page(document, {})
    return html.front_page(document, gallery.draw(document, gallery.drawings(document).keys() & {"01-actuals"}))
