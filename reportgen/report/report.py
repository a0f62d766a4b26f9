"""All that templates and figures see of one audit."""

from typing import Any

from reportgen.analyses.analysis import FAILED, NothingToShowError
from reportgen.analyses.overview import Overview
from reportgen.analyses.registry import ANALYSES, CHECKS
from reportgen.analyses.saliency import Saliency
from reportgen.report.checks import ChecksView
from reportgen.report.front import FrontView
from reportgen.report.inputs import input_rows
from reportgen.report.labels import Labels
from reportgen.results import Results
from reportgen.results.audit import MissingResultError
from reportgen.results.findings import Finding


class Report:
    """Each analysis's view is an attribute under its name: its result if it has no view.py, or None if it is absent."""

    def __init__(self, results: Results, labels: type[Labels] = Labels) -> None:
        self.results, self.labels = results, labels(results)
        self.config, self.settings, self.provenance = results.config, results.settings, results.provenance
        self.scope, self.gaps = results.scope, results.gaps
        self.conclusion, self.verdict = results.conclusion, results.verdict
        self.status, self.subjects = results.status, results.subjects
        self.model = overview.model if (overview := results.get(Overview)) else None
        self.views: dict[str, Any] = dict.fromkeys(ANALYSES)
        self.lost = [name for name, reason in results.absent.items() if reason == FAILED]
        for name, result in results.analyses.items():
            module = ANALYSES[name].module("view")
            try:
                self.views[name] = module.View(result, results) if module else result
            except NothingToShowError:
                pass
            except MissingResultError:
                if not self.lost:
                    raise
                self.lost.append(name)
        # The analyses and checks that raised, each with the cause. Others may be lost for want of them.
        self.causes = {name: gap for name, gap in results.gaps.items() if name in self.lost or name in CHECKS}
        vars(self).update(self.views)
        self.has_gradients = bool(self.views["saliency"]) and any(results.need(Saliency).features.values())
        self.checks = ChecksView(results, self.labels)
        self.front = FrontView(results, self.checks, self.views)
        self.inputs = input_rows(results)

    def finding(self, check: str) -> Finding | None:
        """The check's first finding. An audit from before it existed has none."""
        return next(iter(self.results.findings_of(check)), None)

    def predates(self, analysis: str) -> bool:
        return analysis not in self.results.analyses and analysis not in self.results.absent
