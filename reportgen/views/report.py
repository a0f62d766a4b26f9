"""The views of one audit. Templates and figures see nothing else of it."""

from reportgen.results import Results
from reportgen.views.behaviour import behaviour_view
from reportgen.views.checks import outcomes
from reportgen.views.contrast import contrast_view
from reportgen.views.cross import cross_view
from reportgen.views.data import data_view
from reportgen.views.departures import departures_view
from reportgen.views.failures import failures_view
from reportgen.views.fairness import fairness_view
from reportgen.views.front import front_view
from reportgen.views.heads import heads_view
from reportgen.views.hierarchy import hierarchy_view
from reportgen.views.horizon import horizon_view
from reportgen.views.integrated import integrated_view
from reportgen.views.outputs import outputs_view, range_view
from reportgen.views.reruns import reruns_view
from reportgen.views.saliency import saliency_view
from reportgen.views.selection import selection_view
from reportgen.views.stories import stories_view
from reportgen.views.summary import summary_view


class Report:
    def __init__(self, results: Results) -> None:
        # Facts that any section may quote
        self.config, self.settings, self.provenance = results.config, results.settings, results.provenance
        self.model, self.counts, self.spread = results.data.model, results.data.counts, results.effects.spread
        self.lookback, self.horizon_steps = results.data.lookback, results.data.horizon
        self.scored, self.has_attention = results.data.accuracy is not None, bool(results.attention)
        self.gaps, self.conclusion, self.first_format = results.gaps, results.conclusion, results.first_format
        self.partly_unread = bool(self.model.unreadable_layers) or any(core.replaced for core in self.model.cores)
        self.verdict, self.spread_between = results.verdict, results.effects.spread_between

        self.checks = {outcome.check: outcome for outcome in outcomes(results, "fail", "warn", "pass")}
        of_layers = (f for f in results.findings if f.status == "pass" and f.check.startswith(("attention", "heads")))
        self.mixed_checks = {found.check for found in of_layers if self.checks[found.check].status != "pass"}
        self.past_inputs = results.names("dynamic")
        self.has_gradients = any(results.saliency.features)
        self.behaviour = behaviour_view(results)
        self.front = front_view(results, self.behaviour)
        self.range, self.outputs = range_view(results), outputs_view(results)
        self.reruns, self.rerun_sources = reruns_view(results), [run.source for run in results.reruns]
        self.stories = stories_view(results)
        self.departures = departures_view(results)
        self.data = data_view(results)
        self.fairness = fairness_view(results)
        self.failures = failures_view(results)
        self.capture = results.capture
        self.selection = selection_view(results)
        self.cross = cross_view(results)
        self.hierarchy = hierarchy_view(results)
        self.layers = self.cross.layers + self.hierarchy.layers
        self.heads = heads_view(results)
        self.saliency = saliency_view(results)
        self.horizon = horizon_view(results)
        self.contrast = contrast_view(results)
        self.integrated = integrated_view(results)
        self.summary = summary_view(results)
