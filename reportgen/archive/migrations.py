"""From the JSON of any format to today's results. Each step raises the tree by one format, and loses nothing."""

from collections.abc import Callable
from typing import Any

from reportgen.judge.conclusion import conclude
from reportgen.results import Evidence, Results
from reportgen.results.findings import Finding
from reportgen.results.judgement import Judgement

Tree = dict[str, Any]
Structure = Callable[[Any, Any], Any]


def migrate(tree: Tree, written_as: int, structure: Structure) -> Results:
    if written_as < 2:
        _to_format_2(tree)
    if "conclusion" in tree:
        return structure(tree, Results)
    # Format 1 drew its conclusion while rendering. It follows from the stored findings, none of which is judged again.
    judgement = structure(tree.pop("judgement"), Judgement)
    findings = structure(tree.pop("findings"), tuple[Finding, ...])
    evidence = structure(tree, Evidence)
    conclusion = conclude(evidence, judgement, findings)
    return Results(**vars(evidence), judgement=judgement, findings=findings, conclusion=conclusion, first_format=1)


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
    tree["gaps"] = {}
    tree["data"]["model"]["initial_bias_vectors"] = tree["data"]["model"].pop("zero_bias_vectors")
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
