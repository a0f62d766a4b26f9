"""The JSON's answers to a reviewer's questions: which way, together with what, why this forecast, and would it hold."""

from typing import Any

from reportgen.results import Results
from reportgen.results.behaviour import Response
from reportgen.results.stories import Story


def answer_keys(results: Results) -> dict[str, Any]:
    return {
        "responses": [_response(results, response) for response in results.behaviour.responses],
        "interactions": [
            {"pair": found.pair, "strength": found.strength, "share": found.share and found.share.value}
            for found in results.behaviour.interactions
        ],
        "explanations": [_explanation(story) for story in results.stories],
        "range": _range(results),
        "outputs": results.outputs,
        "unusual_periods": _unusual_periods(results),
        "reruns": [
            vars(run) | {"shares": {name: share and share.value for name, share in run.shares.items()}}
            for run in results.reruns
        ],
    }


def _response(results: Results, response: Response) -> dict[str, Any]:
    positions, flags = response.positions, results.judgement.behaviour
    return {
        "name": positions.driver,
        "kind": positions.kind,
        "feature": positions.feature,
        "relative": positions.relative,
        "values": [positions.categories[n] or None for n in positions.values]
        if positions.categories
        else positions.values,
        "shares": positions.shares,
        "forecast": response.forecast.mean(axis=1),
        "forecast_by_step": response.forecast,
        "shape": flags.shapes.get(positions.driver),
        "changes_sign": any(reversal.driver == positions.driver for reversal in flags.reversals),
    }


def _explanation(story: Story) -> dict[str, Any]:
    example = story.example
    names = [part.driver or f"({len(story.lesser)} other drivers)" for part in story.parts]
    return {
        "window": example.number,
        "kind": example.kind,
        "time": example.time,
        "series": example.series,
        "reference": story.reference,
        "reference_windows": story.reference_windows,
        "forecast": example.forecast,
        "actual": example.actual,
        "contributions": {name: part.by_step for name, part in zip(names, story.parts, strict=True)},
        "standard_errors": {name: part.error for name, part in zip(names, story.parts, strict=True)},
    }


def _range(results: Results) -> dict[str, Any] | None:
    if (found := results.range) is None:
        return None
    calibration, widths = results.data.calibration, found.width_by_step
    return {
        "width": None if widths is None else float(widths.mean()),
        "width_by_step": widths,
        "pinball": found.pinball,
        "coverage_by_step": calibration.bands[0].by_step if calibration else None,
        "drivers": found.drivers,
    }


def _unusual_periods(results: Results) -> list[dict[str, Any]]:
    def time(moment: Any) -> str | float:
        return str(moment.astype("M8[s]")) if departures and departures.dated else float(moment)

    departures = results.departures
    return [
        {"layer": layer, "first": time(departures.firsts[first]), "last": time(departures.lasts[last])}
        for layer in results.conclusion.believed_layers
        for first, last in results.judgement.unusual.get(layer, ())
        if departures
    ]
