"""The closing section: the methods side by side."""

from reportgen.results.common import record


@record
class Summary:
    shares: dict[str, dict[str, float]]  # method -> driver -> score over the method's largest
