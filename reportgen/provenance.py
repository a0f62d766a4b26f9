"""What was audited, with what, and when. No folder, host or user name belongs here."""

from reportgen.records import record


@record
class Source:
    file: str | None  # base name; None for an object passed to the API
    sha256: str


@record
class Provenance:
    created: str  # ISO 8601, UTC
    model: Source | None  # None if only its forecasts were given
    data: Source
    train: Source | None
    period: tuple[str, str] | None  # first forecast step of the first and last usable window
    versions: dict[str, str]
    actuals: Source | None = None  # this and the next, of stored forecasts
    read_with: dict[str, tuple[str, ...]] | None = None  # the options that were given, as texts
