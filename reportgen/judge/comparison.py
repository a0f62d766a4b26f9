"""What changed between two audits."""

from dataclasses import asdict, replace

import numpy as np

from reportgen.judge.verdict import PICTURES
from reportgen.results import Results
from reportgen.results.common import Effect, Estimate
from reportgen.results.comparison import (
    Change,
    Comparison,
    DriverChange,
    FindingChange,
    LayerChange,
    Outcome,
    Pairing,
    Side,
    Verdict,
)
from reportgen.results.findings import CHECKS, Check, Status, worst_status
from reportgen.results.thresholds import CLEAR_MOVE, SAME_ERROR, SAME_OTHER, UNSURE

RAISED = {("pass", "warn"), ("pass", "fail"), ("warn", "fail")}
FAIRNESS: tuple[Check, ...] = ("held-out", "target-leak")
# Two equally good models often differ in these, which turn on a test's significance. The paired error says more.
CHANCY = ("beats-baseline", "weak-spots", "stable-over-time")


def judge_changes(before: Results, after: Results, pairing: Pairing | None) -> Comparison:
    """Errors are judged in pairs if they can be. Any other change is judged against both audits' intervals."""
    pair = (before, after)
    same_data = before.provenance.data.sha256 == after.provenance.data.sha256
    rescaled = same_data and _scaling(before) != _scaling(after)
    same_quantity = _quantity(before) == _quantity(after) and not rescaled
    old, new = (results.data.accuracy for results in pair)
    mae, bias = (
        _change(getattr(old, name, None), getattr(new, name, None), None if same_quantity else "cannot-tell")
        for name in ("mae", "bias")
    )
    if not same_quantity:
        pairing = None
    if pairing and old:
        least = SAME_ERROR * old.mae.value
        mae, bias = (
            replace(own, verdict=_paired(change, least)) for own, change in ((mae, pairing.mae), (bias, pairing.bias))
        )
    same_model = before.provenance.model.sha256 == after.provenance.model.sha256
    moves = {check: move for check in CHECKS if check not in PICTURES and (move := _move(check, before, after))}
    other_losses = {name: _paired(change, SAME_OTHER) for name, change in (pairing.others if pairing else {}).items()}
    unfair = any(worst_status(after.findings, check) == "fail" for check in FAIRNESS)
    errors = [mae.verdict if same_data or pairing else "cannot-tell", *other_losses.values()]
    if mae.verdict == "within-intervals" and not (
        pairing and old and max(map(abs, pairing.mae.bounds())) < UNSURE * old.mae.value
    ):
        errors[0] = "cannot-tell"
    was, now = ({(f.check, f.subject): f.status for f in results.findings} for results in pair)
    changed = [FindingChange(*key, was.get(key), now.get(key)) for key in now | was if was.get(key) != now.get(key)]
    first, second = (
        {
            **{name: value for name, value in asdict(r.settings).items() if name != "explain"},
            "thresholds": asdict(r.config.thresholds),
            "training data": r.provenance.train and r.provenance.train.sha256,
        }
        for r in pair
    )
    return Comparison(
        verdict=_outcome(errors, list(moves.values()), unfair=unfair),
        pairing=pairing,
        other_losses=other_losses,
        unfair=unfair,
        raised=tuple(check for check, move in moves.items() if move in RAISED),
        cleared=tuple(check for check, move in moves.items() if move not in RAISED),
        alarms=tuple(
            FindingChange(f.check, f.subject, worst_status(before.findings, f.check), f.status, f.reason)
            for f in after.findings
            if f.status in ("fail", "warn")
        ),
        labels=before.config.labels | after.config.labels,
        before=_side(before),
        after=_side(after),
        paper=after.config.paper,
        same_model=same_model,
        same_data=same_data,
        same_quantity=same_quantity,
        other_settings=tuple(name.replace("_", " ") for name in first if first[name] != second[name]),
        mae=mae,
        bias=bias,
        drivers=_drivers(before, after),
        layers=_layers(before, after),
        findings=tuple(changed),
        unchanged_findings=len(now | was) - len(changed),
    )


def _paired(change: Estimate, least: float) -> Verdict:
    low, high = change.bounds()
    if abs(change.value) <= least and (low > 0 or high < 0 or high - low <= 2 * least):
        return "same"
    return "higher" if low > 0 else "lower" if high < 0 else "within-intervals"


def _move(check: Check, before: Results, after: Results) -> tuple[Status, Status] | None:
    """Its two statuses, if they differ by more than a value that sits near its threshold would."""
    old, new = (worst_status(results.findings, check) for results in (before, after))
    if old == new or "skipped" in (old, new):
        return None
    if "fail" in (old, new) and check != "beats-baseline":
        return old, new
    values = [
        np.mean([f.value or 0 for f in results.findings if (f.check, f.status) == (check, status)])
        for results, status in ((before, old), (after, new))
    ]
    clear = abs(values[1] - values[0]) > CLEAR_MOVE * max(map(abs, values))
    return (old, new) if clear and check not in CHANCY else None


def _outcome(errors: list[Verdict], moves: list[tuple[Status, Status]], *, unfair: bool) -> Outcome:
    """`errors` start with the explained forecast's. A failure outweighs them, and they outweigh a warning."""
    broke, mended = any(new == "fail" for _, new in moves), any(old == "fail" for old, _ in moves)
    raised, cleared = any(move in RAISED for move in moves), any(move not in RAISED for move in moves)
    if broke or errors[0] == "higher":
        return "mixed" if mended else "worse"
    if "higher" in errors:
        return "mixed" if mended or "lower" in errors else "worse"
    if errors[0] == "cannot-tell" or unfair:
        return "unknown"
    if "lower" in errors or cleared:
        return "mixed" if raised else "better"
    return "worse" if raised else "same"


def _scaling(results: Results) -> tuple[object, ...]:
    """What changes the size of an error. Under a logarithm, the offset does too."""
    target = results.config.target
    return (target.scale, target.transform, target.offset) if target.logged else (target.scale,)


def _quantity(results: Results) -> tuple[object, ...]:
    target, data = results.config.target, results.data
    # Without a unit, a scale is the only sign that one audit is in real units and the other is not.
    unit = target.unit or target.scale != 1 or not target.linear
    return (
        target.name,
        unit,
        results.config.step,
        data.horizon,
        results.settings.output_index,
        data.model.explained_quantile or 0.5,
    )


def _side(results: Results) -> Side:
    config, data = results.config, results.data
    return Side(
        config.title,
        config.target.name,
        config.target.unit,
        data.counts.usable,
        data.horizon,
        results.provenance,
        data.model.name,
        results.verdict.model,
    )


def _change(before: Estimate | None, after: Estimate | None, verdict: Verdict | None = None) -> Change:
    if verdict:
        return Change(before, after, verdict)
    if before is None or after is None:
        return Change(before, after, "cannot-tell")
    if before.value == after.value:
        return Change(before, after, "same")
    if before.low is None or after.low is None:
        return Change(before, after, "cannot-tell")
    if after.low > before.bounds()[1]:
        return Change(before, after, "higher")
    return Change(before, after, "lower" if before.low > after.bounds()[1] else "within-intervals")


def _share_change(name: str, effects: tuple[dict[str, Effect | None], ...]) -> Change:
    before, after = (effect.share if (effect := found.get(name)) else None for found in effects)
    return _change(
        before, after, "only-after" if name not in effects[0] else None if name in effects[1] else "only-before"
    )


def _drivers(before: Results, after: Results) -> tuple[DriverChange, ...]:
    """A feature that only one audit groups is still compared on its own."""
    pair = (before, after)
    known = [{driver.name: driver for driver in (*r.effects.features, *r.effects.groups)} for r in pair]
    effects = tuple({name: driver.effect for name, driver in drivers.items()} for drivers in known)
    changes = []
    for name in dict.fromkeys(driver.name for results in (after, before) for driver in results.effects.drivers()):
        share = _share_change(name, effects)
        old, new = (results.judgement.tier(name) for results in pair)
        changes.append(DriverChange(name, share, old, new, old != new and share.verdict in ("higher", "lower")))
    return tuple(changes)


def _layers(before: Results, after: Results) -> tuple[LayerChange, ...]:
    pair = (before, after)
    effects: tuple[dict[str, Effect | None], ...] = tuple({a.layer.name: a.uniform for a in r.attention} for r in pair)
    old, new = ({studied.layer.name: studied.entropy for studied in results.attention} for results in pair)
    return tuple(LayerChange(name, _share_change(name, effects), old.get(name), new.get(name)) for name in new | old)
