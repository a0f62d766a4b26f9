"""An audit as tables, as flat metrics, and as a notebook shows it."""

from typing import TYPE_CHECKING, Any

from reportgen.output.json_keys import audit_keys
from reportgen.results import Results
from reportgen.results.comparison import Comparison
from reportgen.results.findings import CHECKS, worst_status

if TYPE_CHECKING:
    import pandas as pd

EFFECT = ("permutation", "share", "mae_change", "tier", "between_series")
SLICE = ("by", "value", "windows", "mae", "bias", "naive_mae", "ratio")


def frames(results: Results) -> dict[str, "pd.DataFrame"]:
    """Under the JSON's names. A table with nothing to hold still has its columns."""
    import pandas as pd

    keys = audit_keys(results)
    by_name = {row["name"]: row for row in (*keys["features"], *keys["groups"])}
    drivers = [
        by_name[driver.name] | {"label": results.config.labels.get(driver.name, driver.name)}
        for driver in results.effects.drivers()
    ]
    responses = [
        {"name": curve["name"], "value": value, "forecast": forecast}
        for curve in keys["responses"]
        for value, forecast in zip(curve["values"], curve["forecast"], strict=True)
    ]
    contributions = [
        {
            "window": told["window"],
            "time": told["time"],
            "series": told["series"],
            "driver": name,
            "step": n,
            "part": part,
        }
        for told in keys["explanations"]
        for name, parts in told["contributions"].items()
        for n, part in enumerate(parts, 1)
    ]
    tables: dict[str, tuple[list[Any], tuple[str, ...]]] = {
        "drivers": (drivers, ("name", "label", *EFFECT, "effect_when_on")),
        "features": (keys["features"], ("name", "stream", *EFFECT, "vsn", "saliency", "integrated_gradients")),
        "findings": (
            [vars(f) for f in results.findings],
            ("check", "subject", "status", "value", "threshold", "reason"),
        ),
        "baselines": (keys["accuracy"]["baselines"] if keys["accuracy"] else [], ("name", "mae", "gap")),
        "slices": ([vars(found) for found in keys["slices"]], SLICE),
        "responses": (responses, ("name", "value", "forecast")),
        "interactions": (keys["interactions"], ("pair", "strength", "share")),
        "explanations": (contributions, ("window", "time", "series", "driver", "step", "part")),
    }
    return {name: pd.DataFrame(rows, columns=list(columns)) for name, (rows, columns) in tables.items()}


def metrics(results: Results) -> dict[str, float]:
    """For an experiment tracker. What could not be measured is left out, and names hold only what trackers allow."""
    keys = audit_keys(results)
    accuracy, ranges = keys["accuracy"] or {}, keys["range"] or {}
    statuses = [worst_status(results.findings, check) for check in CHECKS]
    found = {name: accuracy.get(name) for name in ("mae", "mse", "bias", "wape", "mase")}
    found |= {f"range_{name}": ranges.get(name) for name in ("width", "pinball")}
    found |= {"spread": keys["spread"], "windows": keys["windows"]["usable"]}
    found |= {f"checks_{status}": statuses.count(status) for status in ("fail", "warn", "pass", "skipped")}
    named = [(f"baseline_mae.{row['name']}", row["mae"]) for row in accuracy.get("baselines", ())]
    named += [
        (f"effect.{d.name}", d.effect.share.value) for d in results.effects.drivers() if d.effect and d.effect.share
    ]
    for number, (name, value) in enumerate(named):
        plain = "".join(c if c.isalnum() or c in "_-." else "_" for c in name)[:200]
        found[f"{plain}_{number}" if plain in found else plain] = value
    return {name: float(value) for name, value in found.items() if value is not None}


def inline(document: Results | Comparison) -> str:
    """Page 1."""
    from reportgen.figures import gallery
    from reportgen.output import html

    if not isinstance(document, Results):
        return html.front_page(document, {})
    return html.front_page(document, gallery.draw(document, gallery.drawings(document).keys() & {"01-actuals"}))
