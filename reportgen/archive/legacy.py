"""All that is known of formats 1 to 3, in which one results.json held everything.

Each step raises that JSON by one format, and loses nothing. The last gives an envelope, and members of version 1.
"""

from collections.abc import Callable
from typing import Any

from reportgen.analyses.attention import Attention
from reportgen.results import Results
from reportgen.verdict.judge import concluded

Tree = dict[str, Any]

# The checks whose method changed with each format.
REDEFINED_IN = {
    2: {
        *("held-out", "target-leak", "drift", "weights-trained", "forecast-varies", "beats-baseline"),
        *("quantiles-calibrated", "attention-has-pattern", "heads-differ", "vsn-agrees", "depends-on-weights"),
    },
    3: {"methods-agree", "vsn-agrees", "forecasts-possible"},
}
INTRODUCED_IN = {"generalisation": 2, "failures": 2, "shapley": 3, "outputs": 3, "attention_drift": 3, "reruns": 3}
# Format 1 measured these across all series.
ACROSS_SERIES = {"swap effect", "attribution", "uniform shift", "uses-history", "attention-matters", "ig-complete"}


def read(tree: Tree, written_as: int, assemble: Callable[[Tree, Callable[[str], Any]], Results]) -> Results:
    for step in (_to_format_2, _to_format_3)[written_as - 1 :]:
        step(tree)
    first = tree.get("first_format", 1)  # a later release may have written it again
    members = _members(tree, first)
    present = {name: member for name, member in members.items() if member}
    envelope = {
        **{key: tree[key] for key in ("provenance", "config", "settings", "verdict", "gaps")},
        "scope": _scope(tree),
        "findings": [_finding(tree, found, first) for found in tree["findings"]],
        "absent": {
            name: "not-recorded" for name in members if name not in present and INTRODUCED_IN.get(name, 1) <= first
        },
        "migrated_from": first,
        "members": dict.fromkeys(present, {}),  # noqa: RUF024
    }
    results = assemble(envelope, present.__getitem__)
    # Format 1 drew its verdicts while rendering. They follow from the stored findings, none of which is judged again.
    return concluded(results) if written_as == 1 else results


def redefined(results: Results, again: Results) -> set[str]:
    """The numbers and checks of a format-1 audit that format 2 changed only for some data. `again` shows which."""
    changed: set[str] = set()
    if results.migrated_from != 1:
        return changed
    if again.scope.within_series:
        changed |= ACROSS_SERIES
    if again.scope.reordered or again.scope.hidden_overlap:  # another order gives another sample
        changed |= {*ACROSS_SERIES, "selection weight", "saliency", "entropy", "baseline error"}
    old, new = ((own.get(Attention) or Attention((), None)).by_name().keys() for own in (results, again))
    return changed if old == new else changed | {"attention-matters"}  # more layers can now be read


def measured_less(results: Results) -> bool:
    """Format 1 had fewer baselines and read fewer layers, so recomputing may find more than it stored."""
    return results.migrated_from == 1


def _taken(tree: Tree, *keys: str) -> Tree:
    return {key: tree.pop(key) for key in keys}


def _renamed(tree: Tree | None, **old_names: str) -> Any:
    """A copy, in which each key that is given as a value has its keyword's name."""
    new_names = {old: new for new, old in old_names.items()}
    return tree and {new_names.get(key, key): value for key, value in tree.items()}


def _to_format_2(tree: Tree) -> None:
    """Tiers and flags move from the sections to one judgement, and a share gains its interval."""
    effects, layers, data = tree["effects"], tree["cross"] + tree["hierarchy"], tree["data"]
    drivers, target, contrast = effects["features"] + effects["groups"], tree["config"]["target"], tree["contrast"]
    every_effect = [holder["effect"] for holder in drivers + effects["lags"]] + list(effects["streams"].values())
    every_effect += [own["uniform"] for own in layers] + [own for heads in tree["heads"] for own in heads["removal"]]
    for effect in every_effect:
        if effect and effect["share"] is not None:
            ends = {end: value and value / effects["spread"] for end, value in effect["shift"].items()}
            effect["share"] = ends | {"value": effect["share"]}
    ratings = {own["name"]: {"tier": own.pop("tier"), "possible": own.pop("possible_tiers")} for own in drivers}
    flags = {own["layer"]["name"]: _taken(own, "sharp", "mean_hides_pattern", "decisive") for own in layers}
    for heads in tree["heads"]:
        flags[heads["layer"]]["needed_heads"] = heads.pop("needed")
    tree["judgement"] = {
        "ratings": {name: rating for name, rating in ratings.items() if rating["tier"]},
        "layers": flags,
        "selection": _taken(tree["selection"], "agreement", "understated", "overstated"),
        "swings": tree["horizon"].pop("swings"),
        "dissent": tree["summary"].pop("dissent"),
    }
    if contrast:  # it kept these flags, but not the numbers behind them
        contrast |= {"realigned": None, "features": [own | {"p_value": None} for own in contrast["features"]]}
        tree["judgement"]["contrast"] = {
            "testable": contrast.pop("testable"),
            "beyond_chance": [own["feature"] for own in contrast["features"] if own.pop("beyond_chance")],
            "maps": contrast["maps"] and contrast["maps"].pop("verdict"),
        }
    copies, leak, drift = data.pop("shared_with_train"), data.pop("leak"), data.pop("drift")
    overlap = {"by": "copies", "tested": data["counts"]["usable"], "shared": copies, "in_inputs": 0}
    tree["fairness"] = {
        "overlap": None if data["counts"]["train"] is None else overlap,
        "leaks": leak and {"suspects": [leak | {"kind": "future-sum", "residual": None}]},
        "drift": drift and [row | {"reference": "all"} for row in drift],
    }
    data["rhythm"] = {"past": target["past"], "step": tree["config"]["step"], "season": target["season"]}
    data["model"]["initial_bias_vectors"] = data["model"].pop("zero_bias_vectors")
    unknown = {"model": "unknown", "explanations": "unknown", "model_reasons": [], "explanation_reasons": []}
    tree |= {"gaps": {}, "failures": None, "directions": [], "conclusion": None, "verdict": unknown | {"pictures": []}}


def _to_format_3(tree: Tree) -> None:
    """Response curves leave section 10, and a feature's values become a driver's grid."""
    responses = tree["integrated"].pop("responses")
    for old in responses:
        old["positions"] = {"driver": old["feature"], "kind": "number", **_taken(old, "feature", "values")}
    tree["behaviour"] = {"responses": responses}
    tree |= {"stories": [], "range": None, "outputs": [], "departures": None, "reruns": []}


def _scope(tree: Tree) -> Tree:
    data, model = tree["data"], tree["data"]["model"]
    return {
        **data["counts"],
        **{key: data[key] for key in ("horizon", "lookback", "future_steps")},
        **_renamed(data["rhythm"], lag_feature="past", gap="lead"),
        "has_history": data["rhythm"]["past"] is not None,
        "model": model["name"],
        "quantiles": model["quantiles"],
        "point_level": model["explained_quantile"],
        "features": tree["features"],
    }


def _finding(tree: Tree, found: Tree, first: int) -> Tree:
    """The part of the period, or the head, that decided a finding was known only by its value."""
    check, facts = found["check"], {}
    if check == "stable-over-time" and found["status"] != "skipped":
        periods = [own["value"] for own in tree["failures"]["lately"] if own["ratio"] == found["value"]]
        facts = {"period": periods[-1]} if periods else {}
    if check == "attention-faithful" and found["reason"] == "steps":
        tests = next(heads["pointing"] for heads in tree["heads"] if heads["layer"] == found["subject"])
        ratios = {
            own["head"]: own["most"]["share"]["value"] / (own["least"]["share"]["value"] or 1e-300) for own in tests
        }
        facts = {"head": min(ratios, key=lambda head: abs(min(ratios[head], 999) - found["value"]))}
    redefinitions = [number for number, checks in REDEFINED_IN.items() if number <= first and check in checks]
    return found | {"method": 1 + len(redefinitions), "facts": facts}


def _members(tree: Tree, first: int) -> Tree:
    """An analysis that did not apply has an empty one."""
    data, fairness, judgement, config = tree["data"], tree["fairness"], tree["judgement"], tree["config"]
    effects, reruns = tree["effects"], judgement.get("reruns", {})
    owners = {member: group["name"] for group in effects["groups"] for member in group["members"]}
    drifts = [own | {"driver": owners.get(own["feature"], own["feature"])} for own in fairness["drift"] or ()]
    lacking = {key: fairness.get(key, []) for key in ("untested_months", "untrained_months", "unreached")}
    weights = [
        _renamed(own, name="feature") for own in tree["selection"]["weights"] + tree["selection"].get("groups", [])
    ]
    ratings = zip(tree["reruns"], reruns.get("ratings", ()), strict=True)
    runs = [_renamed(run, similarity="likeness") | {"ratings": own} for run, own in ratings]
    worst = _renamed(judgement["dissent"], driver="feature", top_in="champion", lowest_in="doubter")
    departures = _renamed(tree["departures"], distances="layers")
    return {
        "conclusion": _renamed(tree["conclusion"], baseline="rival"),
        "leakage": {"overlap": fairness["overlap"], **(fairness["leaks"] or {"suspects": []})},
        "generalisation": fairness.get("generalisation"),
        "drift": {"features": drifts, **lacking},
        "overview": {
            "model": _renamed(data["model"], skip_wrapper="surround"),
            "training_log": data["history"],
            "examples": [_renamed(own, interval="band") for own in data["examples"]],
            "past_inputs": data["window"],
        },
        "spread": {
            "within": effects["spread"],
            "between": effects.get("spread_between"),
            "actual": data["target_spread"],
        },
        **_of_the_backtest(tree),
        "importance": _importance(effects, judgement["ratings"]) | {"groups_ranked": first > 2},
        "expectations": (config.get("direction") or config["expect"]) and {"directions": tree["directions"]},
        "partial_dependence": _dependence(tree["behaviour"], judgement.get("behaviour", {}))
        | {"numbers_only": first < 3},
        "shapley": tree["stories"] and {"explanations": list(map(_explanation, tree["stories"]))},
        "capture": tree["capture"],
        **_of_attention(tree),
        "selection": weights
        and {
            "weights": {own["name"]: own for own in weights},
            **_renamed(judgement["selection"], concordance="agreement"),
        },
        "agreement": worst and {"shares": tree["summary"]["shares"], "worst": worst},
        **_of_gradients(tree),
        "horizon": tree["horizon"] | {"swings": judgement["swings"]},
        "contrast": tree["contrast"] and _contrast(tree["contrast"], judgement["contrast"]),
        "attention_drift": departures and departures | {"unusual": judgement["unusual"]},
        "reruns": runs and {"runs": runs, "maps_survive": reruns["maps_survive"]},
    }


def _of_the_backtest(tree: Tree) -> Tree:
    accuracy, coverage = _renamed(tree["data"]["accuracy"], segments="stretches"), tree["data"]["calibration"]
    failures, sharpness = _renamed(tree["failures"], over_time="course", by_size="levels"), tree["range"]
    losses = {}
    if accuracy:
        accuracy["baselines"] = [_renamed(own, difference="gap") for own in accuracy["baselines"]]
        accuracy["outliers"] = tree["fairness"].get("outliers")
        if segments := accuracy.get("segments"):
            losses = segments.pop("others")
            segments["pinball"] = losses.pop("range", None)
    if failures:
        for key in ("slices", "lately"):
            failures[key] = [_renamed(own, excess_bias="lean", p_bias="p_lean") for own in failures[key]]
    width_drivers = sharpness.pop("drivers") if sharpness else []
    calibration = {"coverage": _renamed(coverage, below="coverage", intervals="bands"), "sharpness": sharpness}
    return {
        "accuracy": accuracy,
        "failures": failures,
        "calibration": (coverage or sharpness) and calibration,
        "outputs": tree["outputs"]
        and {"outputs": tree["outputs"], "width_drivers": width_drivers, "segment_errors": losses},
    }


def _effect(effect: Tree | None) -> Any:
    return _renamed(effect, change="shift")


def _importance(effects: Tree, ratings: Tree) -> Tree:
    def driver(own: Tree) -> Tree:
        return own | {"effect": _effect(own["effect"]), "rating": ratings.get(own["name"])}

    return {
        "trials": effects["swaps"],
        "features": list(map(driver, effects["features"])),
        "groups": list(map(driver, effects["groups"])),
        "streams": {stream: _effect(effect) for stream, effect in effects["streams"].items()},
        "lags": [own | {"effect": _effect(own["effect"])} for own in effects["lags"]],
    }


def _dependence(behaviour: Tree, flags: Tree) -> Tree:
    shapes, reversals = flags.pop("shapes", {}), {own.pop("driver"): own for own in flags.pop("reversals", ())}
    curves = [_renamed(own, grid="positions") for own in behaviour.pop("responses")]
    for curve in curves:
        curve |= {"shape": shapes.get(curve["grid"]["driver"]), "reversal": reversals.get(curve["grid"]["driver"])}
    return _renamed({"curves": curves} | behaviour | flags, two_way="crossing", two_way_shows="crossing_shows")


def _explanation(story: Tree) -> Tree:
    contributions = [_renamed(part, value="reading") for part in story.pop("parts")]
    return story | {"example": _renamed(story["example"], interval="band"), "contributions": contributions}


def _of_attention(tree: Tree) -> Tree:
    layers = {own["layer"]["name"]: _renamed(own, patched="grafted") for own in tree["cross"] + tree["hierarchy"]}
    heads = {}
    for own in tree["heads"]:
        studied, flags = layers[own["layer"]], tree["judgement"]["layers"][own["layer"]]
        heads[own["layer"]] = _taken(own, "similarity", "closest") | {"needed": flags.pop("needed_heads")}
        tests = [_renamed(test, difference="gap") for test in own.get("pointing", ())]
        studied |= flags | {key: _effect(studied.get(key)) for key in ("uniform", "patched")}
        studied |= {"head_entropy": own["entropy"], "heads_patched": list(map(_effect, own["removal"]))}
        studied["deletion_tests"] = [test | {key: _effect(test[key]) for key in ("most", "least")} for test in tests]
    attention = {"layers": list(layers.values()), "main_layer": tree["main_layer"]}
    return {"attention": layers and attention, "heads": heads and {"layers": heads}}


def _of_gradients(tree: Tree) -> Tree:
    names, saliency, integrated = [own["name"] for own in tree["features"]], tree["saliency"], tree["integrated"]
    saliency |= {"features": dict(zip(names, saliency["features"], strict=True)), "groups": saliency.get("groups", {})}
    integrated["scores"] = dict(zip(names, integrated.pop("features"), strict=True)) | integrated.pop("groups", {})
    integrated["waterfalls"] = [_renamed(own, attributions="parts") for own in integrated["waterfalls"]]
    return {"saliency": saliency["pairs"] and saliency, "integrated_gradients": integrated}


def _contrast(contrast: Tree, flags: Tree) -> Tree:
    features = [_renamed(own, difference="gap") for own in contrast["features"]]
    return _renamed(contrast, rotations="shifts") | {
        "testable": flags["testable"],
        "features": [own | {"beyond_chance": own["feature"] in flags["beyond_chance"]} for own in features],
        "maps": contrast["maps"] and contrast["maps"] | {"verdict": flags["maps"]},
    }
