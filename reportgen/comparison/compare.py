"""Errors are judged in pairs if they can be. Any other change is judged against both audits' intervals."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.attention import Attention
from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.registry import CHECKS
from reportgen.comparison import Change, Comparison, Direction, DriverChange, FindingChange, LayerChange, Outcome
from reportgen.comparison.pairing import pair, usual_loss
from reportgen.errors import InputError
from reportgen.results import Results, require_audit
from reportgen.results.effect import Effect
from reportgen.results.findings import Status, worst_status
from reportgen.stats.estimate import Estimate
from reportgen.verdict.judge import is_valid_test

RAISED = {("pass", "warn"), ("pass", "fail"), ("warn", "fail")}
# Two equally good models often differ in these, which turn on a test's significance. The paired error says more.
CHANCY = ("beats-baseline", "weak-spots", "stable-over-time")
SAME_ERROR, SAME_OTHER = 0.005, 0.02  # of the earlier error; and of the other losses, which are many
UNSURE = 0.05  # of the earlier error: an interval that admits such a change does not show that there is none
FAR = 2  # times: an error that grows or shrinks so much on the same actual values has changed, even if in one place
ROUNDING = 1e-6  # relative: sums taken in another order, as by another release
CLEAR_MOVE = 0.25  # of a check's larger value


def compare(before: Results, after: Results) -> Comparison:
    """Say whether the later model is better, and what changed.

    Parameters
    ----------
    before, after
        Two audits, from `audit`, `fit` or `read`. If they hold the same actual values, their errors are compared in
        pairs, so that a small steady gain shows.

    Returns
    -------
    Comparison
        Its `verdict` is "better", "worse", "mixed", "same" or "unknown". `write` takes it, as HTML, PDF or JSON.

    Examples
    --------
    >>> changes = reportgen.compare(reportgen.read("march.pdf"), reportgen.read("april.pdf"))  # doctest: +SKIP
    >>> reportgen.write(changes, "changes.html")  # doctest: +SKIP
    """
    for results in (before, after):
        require_audit(results)
        if not results.analyses:
            raise InputError("A newer reportgen made one of these audits. Upgrade to compare it.")
    same_data = before.provenance.data.sha256 == after.provenance.data.sha256
    rescaled = same_data and _scaling(before) != _scaling(after)
    same_quantity = _quantity(before) == _quantity(after) and _same_step(before, after) and not rescaled
    pairing = pair(before, after) if same_quantity else None
    old, new = before.get(Accuracy), after.get(Accuracy)
    mae = _change(old.mae if old else None, new.mae if new else None)
    bias = _change(old.bias if old else None, new.bias if new else None)
    decided = same_data and mae.verdict != "within-intervals"
    if not same_quantity:
        mae, bias = replace(mae, verdict="cannot-tell"), replace(bias, verdict="cannot-tell")
    elif pairing and old and old.segments and new:
        usual = usual_loss(old.segments.mae)
        mae = replace(mae, verdict=_paired(pairing.mae, SAME_ERROR * usual))
        bias = replace(bias, verdict=_paired(pairing.bias, SAME_ERROR * usual))
        if mae.verdict == "within-intervals" and abs(pairing.mae.value) > (FAR - 1) * min(old.mae.value, new.mae.value):
            mae = replace(mae, verdict="higher" if pairing.mae.value > 0 else "lower")
        decided = mae.verdict != "within-intervals" or max(map(abs, pairing.mae.bounds())) < UNSURE * usual
    other_losses = {name: _paired(change, SAME_OTHER) for name, change in pairing.others.items()} if pairing else {}

    of_the_model = (code for code, check in CHECKS.items() if not check.picture)
    moves = {code: move for code in of_the_model if (move := _move(code, before, after))}
    was, now = ({(own.check, own.subject): own.status for own in results.findings} for results in (before, after))
    changed = [FindingChange(*key, was.get(key), now.get(key)) for key in now | was if was.get(key) != now.get(key)]
    earlier = partial(worst_status, before.findings)
    alarms = (own for own in after.findings if own.status in ("fail", "warn"))
    errors: list[Direction] = [mae.verdict if decided else "cannot-tell", *other_losses.values()]
    models = before.provenance.model, after.provenance.model
    return Comparison(
        verdict=_outcome(errors, list(moves.values()), valid=(is_valid_test(before), is_valid_test(after))),
        before=before,
        after=after,
        same_model=bool(models[0] and models[1] and models[0].sha256 == models[1].sha256),
        same_data=same_data,
        same_quantity=same_quantity,
        other_settings=tuple(_other_settings(before, after)),
        pairing=pairing,
        mae=mae,
        bias=bias,
        drivers=tuple(_drivers(before, after)),
        layers=tuple(_layers(before, after)),
        findings=tuple(changed),
        unchanged_findings=len(now | was) - len(changed),
        other_losses=other_losses,
        unfair=not is_valid_test(after),
        raised=tuple(code for code, move in moves.items() if move in RAISED),
        cleared=tuple(code for code, move in moves.items() if move not in RAISED),
        alarms=tuple(FindingChange(a.check, a.subject, earlier(a.check), a.status, a.reason) for a in alarms),
    )


def _paired(change: Estimate, least: float) -> Direction:
    low, high = change.bounds()
    if abs(change.value) <= least and (not change.covers(0) or high - low <= 2 * least):
        return "same"
    if change.covers(0):
        return "within-intervals"
    return "higher" if low > 0 else "lower"


def _move(check: str, before: Results, after: Results) -> tuple[Status, Status] | None:
    """The check's two statuses, if they differ by more than a value that sits near its threshold would."""
    old, new = before.status(check), after.status(check)
    if old == new or "skipped" in (old, new):
        return None
    if "fail" in (old, new) and check != "beats-baseline":
        return old, new
    first = np.mean([found.value or 0 for found in before.findings_of(check, old)])
    second = np.mean([found.value or 0 for found in after.findings_of(check, new)])
    clear = abs(second - first) > CLEAR_MOVE * max(abs(first), abs(second))
    return (old, new) if clear and check not in CHANCY else None


def _outcome(errors: list[Direction], moves: list[tuple[Status, Status]], *, valid: tuple[bool, bool]) -> Outcome:
    """`errors` start with the explained forecast's, and outweigh a warning. `valid` says whether each test was fair."""
    broke, mended = any(new == "fail" for _, new in moves), any(old == "fail" for old, _ in moves)
    raised, cleared = any(move in RAISED for move in moves), any(move not in RAISED for move in moves)
    if errors[0] == "higher":  # only an earlier error that proved nothing excuses this
        return "mixed" if mended and not valid[0] else "worse"
    if broke:
        return "mixed" if mended else "worse"
    if "higher" in errors:
        return "mixed" if mended or "lower" in errors else "worse"
    if errors[0] == "cannot-tell" or not valid[1]:
        return "unknown"
    if "lower" in errors or cleared:
        return "mixed" if raised else "better"
    return "worse" if raised else "same"


def _scaling(results: Results) -> tuple[object, ...]:
    """What changes the size of an error. Under a logarithm, the offset does too."""
    target = results.config.target
    return (target.scale, target.transform, target.offset) if target.logged else (target.scale,)


def _quantity(results: Results) -> tuple[object, ...]:
    target, scope = results.config.target, results.scope
    # Without a unit, a scale is the only sign that one audit is in real units and the other is not.
    unit = target.unit or target.scale != 1 or not target.linear
    level = scope.point_level or 0.5
    return target.name, unit, scope.horizon, results.settings.output_index, level


def _same_step(before: Results, after: Results) -> bool:
    """However each is spelt, and whether it was declared or read from the times."""
    return len({step.seconds for results in (before, after) if (step := results.scope.frequency)}) < 2


def _other_settings(before: Results, after: Results) -> Iterator[str]:
    for name, value in vars(before.settings).items():
        if name != "explain" and value != getattr(after.settings, name):
            yield name.replace("_", " ")
    if any(after.config.thresholds.get(name, value) != value for name, value in before.config.thresholds.items()):
        yield "thresholds"
    if len({train.sha256 if train else None for train in (before.provenance.train, after.provenance.train)}) > 1:
        yield "training data"


def _change(before: Estimate | None, after: Estimate | None) -> Change:
    verdict: Direction = "within-intervals"
    if before and after and math.isclose(before.value, after.value, rel_tol=ROUNDING):
        verdict = "same"
    elif before is None or after is None or before.low is None or after.low is None:
        verdict = "cannot-tell"
    elif after.low > before.bounds()[1]:
        verdict = "higher"
    elif before.low > after.bounds()[1]:
        verdict = "lower"
    return Change(before, after, verdict)


def _share_change(name: str, before: Mapping[str, Effect | None], after: Mapping[str, Effect | None]) -> Change:
    old, new = before.get(name), after.get(name)
    change = _change(old.share if old else None, new.share if new else None)
    if name in before and name in after:
        return change
    return replace(change, verdict="only-before" if name in before else "only-after")


def _drivers(before: Results, after: Results) -> Iterator[DriverChange]:
    """A feature that only one audit groups is still compared on its own."""
    old, new = (results.get(Importance) or Importance(0, (), (), {}, ()) for results in (before, after))
    old, new = _comparable(old, new), _comparable(new, old)
    effects = [{name: driver.effect for name, driver in own.by_name().items()} for own in (old, new)]
    old_tiers, new_tiers = ({name: driver.tier for name, driver in own.by_name().items()} for own in (old, new))
    for name in dict.fromkeys(driver.name for driver in new.drivers() + old.drivers()):
        yield DriverChange(name, _share_change(name, *effects), old_tiers.get(name), new_tiers.get(name))


def _comparable(own: Importance, other: Importance) -> Importance:
    """Without the variables that the other audit has only in parts, where the same name means the first part."""
    theirs = other.by_name()

    def only_in_parts(group: Driver) -> bool:
        return group.variable and theirs.keys() >= set(group.members) and not theirs[group.name].variable

    return replace(own, groups=tuple(group for group in own.groups if not only_in_parts(group)))


def _layers(before: Results, after: Results) -> Iterator[LayerChange]:
    layers = [(results.get(Attention) or Attention((), None)).by_name() for results in (before, after)]
    effects = [{name: studied.uniform for name, studied in own.items()} for own in layers]
    old, new = ({name: studied.entropy for name, studied in own.items()} for own in layers)
    for name in new | old:
        yield LayerChange(name, _share_change(name, *effects), old.get(name), new.get(name))
