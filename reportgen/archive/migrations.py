"""From the JSON of any format to today's results. Each step raises the tree by one format, and loses nothing."""

from collections.abc import Callable
from typing import Any

from reportgen.judge.conclusion import concluded
from reportgen.results import Evidence, Results
from reportgen.results.findings import Finding
from reportgen.results.judgement import Judgement

Tree = dict[str, Any]
Structure = Callable[[Any, Any], Any]


def migrate(tree: Tree, written_as: int, structure: Structure) -> Results:
    for step in (_to_format_2, _to_format_3)[written_as - 1 :]:
        step(tree)
    if written_as > 1:
        return structure(tree, Results)
    # Format 1 drew its conclusion while rendering. It follows from the stored findings, none of which is judged again.
    judgement = structure(tree.pop("judgement"), Judgement)
    findings = structure(tree.pop("findings"), tuple[Finding, ...])
    return concluded(structure(tree, Evidence), judgement, findings, first_format=1)


def _to_format_3(tree: Tree) -> None:
    """Response curves leave section 10, and a feature's values become a driver's positions."""
    responses = [
        {
            "positions": {
                "driver": old["feature"],
                "kind": "number",
                "feature": old["feature"],
                "values": old["values"],
            },
            "forecast": old["forecast"],
        }
        for old in tree["integrated"].pop("responses")
    ]
    tree["behaviour"] = {"responses": responses}
    tree |= {"stories": [], "range": None, "outputs": [], "departures": None, "reruns": []}


def _to_format_2(tree: Tree) -> None:
    """Tiers and flags move from the sections to one judgement, and a share gains its interval."""
    effects, layers = tree["effects"], tree["cross"] + tree["hierarchy"]
    drivers = effects["features"] + effects["groups"]
    every_effect = [
        *(holder["effect"] for holder in drivers + effects["lags"]),
        *effects["streams"].values(),
        *(studied["uniform"] for studied in layers),
        *(effect for heads in tree["heads"] for effect in heads["removal"]),
    ]
    for effect in every_effect:
        if effect and effect["share"] is not None:
            ends = {end: value and value / effects["spread"] for end, value in effect["shift"].items()}
            effect["share"] = ends | {"value": effect["share"]}

    ratings = {d["name"]: {"tier": d.pop("tier"), "possible": d.pop("possible_tiers")} for d in drivers}
    needed = {heads["layer"]: heads.pop("needed") for heads in tree["heads"]}
    data, target = tree["data"], tree["config"]["target"]
    data["rhythm"] = {"past": target["past"], "step": tree["config"]["step"], "season": target["season"]}
    tree |= {"gaps": {}, "fairness": _fairness(data), "failures": None, "directions": []}
    data["model"]["initial_bias_vectors"] = data["model"].pop("zero_bias_vectors")
    tree["judgement"] = {
        "ratings": {name: rating for name, rating in ratings.items() if rating["tier"]},
        "layers": {
            name: _taken(studied, "sharp", "mean_hides_pattern", "decisive") | {"needed_heads": needed[name]}
            for studied in layers
            for name in [studied["layer"]["name"]]
        },
        "selection": _taken(tree["selection"], "agreement", "understated", "overstated"),
        "swings": tree["horizon"].pop("swings"),
        "contrast": tree["contrast"] and _contrast_flags(tree["contrast"]),
        "dissent": tree["summary"].pop("dissent"),
    }


def _taken(tree: Tree, *keys: str) -> Tree:
    return {key: tree.pop(key) for key in keys}


def _fairness(data: Tree) -> Tree:
    copies, leak, drift = data.pop("shared_with_train"), data.pop("leak"), data.pop("drift")
    overlap = {"by": "copies", "tested": data["counts"]["usable"], "shared": copies, "in_inputs": 0}
    return {
        "overlap": None if data["counts"]["train"] is None else overlap,
        "leaks": leak and {"suspects": [leak | {"kind": "future-sum", "residual": None}]},
        "drift": drift and [row | {"reference": "all"} for row in drift],
    }


def _contrast_flags(contrast: Tree) -> Tree:
    """Format 1 kept these flags, but not the numbers behind them."""
    contrast["realigned"] = None
    for gap in contrast["features"]:
        gap["p_value"] = None
    return {
        "testable": contrast.pop("testable"),
        "beyond_chance": [gap["feature"] for gap in contrast["features"] if gap.pop("beyond_chance")],
        "maps": contrast["maps"] and contrast["maps"].pop("verdict"),
    }
