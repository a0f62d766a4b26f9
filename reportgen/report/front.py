"""Page 1."""

from typing import Any, NamedTuple

from reportgen.analyses.attention import Attention
from reportgen.report.checks import ChecksView, Outcome
from reportgen.results import Results
from reportgen.verdict.judge import VALIDITY, is_valid_test


class Fill(NamedTuple):
    name: str
    extra_lines: float  # beyond a sound model's page, up to which it holds
    alarms: int  # that there is room for
    drivers: int


FILLS = (Fill("roomy", 4, 9, 6), Fill("usual", 10, 9, 6), Fill("full", 22, 12, 5), Fill("crowded", 1e9, 10, 3))


class FrontView:
    def __init__(self, results: Results, checks: ChecksView, views: dict[str, Any]) -> None:
        conclusion, alarms = results.conclusion, list(checks.alarms.values())
        fill = next(fill for fill in FILLS if _extra_lines(results, alarms, views) <= fill.extra_lines)
        rows = views["importance"].drivers if conclusion.explainable else []
        moving = [row for row in rows if row.effect.share and row.effect.change.value]
        layers = attention.by_name() if (attention := results.get(Attention)) else {}
        believed = [layers[name] for name in conclusion.believed_layers if layers]
        some_heads = len(believed) == 1 and len(believed[0].faithful_heads) < believed[0].layer.heads
        judged = results.subjects("attention-matters", "pass") + results.subjects("attention-matters", "warn")
        self.detailed = alarms[: fill.alarms]  # the alarms that there is room for
        self.brief = alarms[fill.alarms :]
        self.untested_validity = [own for code in VALIDITY for own in checks.unmade.get(code, ())]
        self.valid = is_valid_test(results)
        self.unmade, self.layers = len(checks.unmade), len(layers)
        self.passed = len(checks.made) - len(alarms)
        self.between = [row for row in moving if row.driver.between][:2]  # the strongest that only tell series apart
        self.drivers = [row for row in moving if not row.driver.between][: fill.drivers]
        # From 1, if one layer is believed and only some of its heads.
        self.believed_heads = [head + 1 for head in believed[0].faithful_heads] if some_heads else []
        shown = believed or layers.values()
        # What the keys stand for, in the maps that are believed or, if none is, in all.
        self.over_time = any(own.layer.spans for own in shown)
        self.over_inputs = any(own.layer.key_inputs for own in shown)
        self.believed = [own.layer.label for own in believed]
        whole = all(len(own.faithful_heads) == own.layer.heads for own in believed)
        self.all_layers_believed = len(believed) == len(judged) and whole
        self.cited_effect = layers[conclusion.cited_layer].uniform if conclusion.cited_layer else None
        self.fill = fill.name
        self.left_out = results.scope.given - results.scope.usable  # windows


def _extra_lines(results: Results, alarms: list[Outcome], views: dict[str, Any]) -> float:
    """About how many lines the page has beyond a sound model's. It must still be one page."""
    config, dependence = results.config, views["partial_dependence"]
    lines_if = [
        (4, config.paper == "letter"),
        (1, results.scope.given > results.scope.usable or results.scope.incomplete),
        (1, results.scope.absent_series),
        (8, views["league"] and not views["overview"]),
        (2, results.scope.within_series),
        (1.5, views["importance"] and views["importance"].rests_on),
        (1.5, views["expectations"] and views["expectations"].contrary),
        (1, dependence and dependence.decisive),
        (1, dependence and dependence.leading_observed),
        (-10, not views["failures"]),  # which has the page's figure
    ]
    heading = len(config.title) // 45 * 2 + len(config.owner + config.purpose) // 90
    of_alarms = sum(2.5 if alarm.status == "fail" else 1.5 for alarm in alarms)
    return heading + of_alarms + sum(lines for lines, holds in lines_if if holds)
