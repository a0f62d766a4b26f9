"""The closing section: the methods side by side."""

from reportgen.results.common import record


@record
class Dissent:
    """The feature in one method's top tier that another method rates lowest."""

    feature: str
    champion: str
    doubter: str
    share: float  # of the doubter's own leading feature


@record
class Summary:
    shares: dict[str, dict[str, float]]  # method -> feature -> score over the method's largest
    dissent: Dissent | None
