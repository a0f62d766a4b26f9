from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import DriverRows
from reportgen.analyses.selection import Selection
from reportgen.results import Results
from reportgen.text.names import STREAM_WORDS


class View:
    def __init__(self, selection: Selection, results: Results) -> None:
        weights, drivers = selection.weights, results.need(Importance).ranked()
        names = [name for driver in drivers for name in (driver.members if driver.variable else (driver.name,))]
        ranked = [weights[name] for name in names if name in weights]
        # Weights of different streams do not add up, so a variable has none.
        whole = {own.name: weights[own.name] for own in drivers if own.name in weights and not own.variable}
        heaviest = {weight.stream: weight for weight in sorted(ranked, key=lambda weight: weight.mean)}
        misordered = [found.subject for found in results.findings_of("vsn-agrees", "warn") if not found.reason]
        self.measured = selection
        self.weights = DriverRows(results).of(whole)  # by row
        self.heaviest = [heaviest[stream] for stream in sorted(heaviest)]  # in each stream
        self.misordered = [STREAM_WORDS[stream] for stream in misordered if stream]  # streams
        self.ordered = [STREAM_WORDS[stream] for stream in results.subjects("vsn-agrees", "pass")]
