"""Two audits side by side."""

from reportgen.errors import InputError
from reportgen.judge.comparison import judge_changes
from reportgen.results import Results
from reportgen.results.comparison import Comparison
from reportgen.summarise.paired import pair


def compare(before: Results, after: Results) -> Comparison:
    """Whether the later model is better, and what changed. On the same actual values, errors are paired."""
    for results in (before, after):
        if not isinstance(results, Results):
            raise InputError(f"A {type(results).__name__} is not an audit. Open a stored one with reportgen.read.")
    stretches = (own.stretches if (own := results.data.accuracy) else None for results in (before, after))
    return judge_changes(before, after, pair(*stretches))
