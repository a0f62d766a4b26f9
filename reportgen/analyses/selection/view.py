from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import DriverRows
from reportgen.analyses.selection import Selection
from reportgen.results import Results
from reportgen.text.names import STREAM_WORDS


class View:
    def __init__(self, selection: Selection, results: Results) -> None:
        weights = selection.weights
        ranked = [weights[driver.name] for driver in results.need(Importance).ranked() if driver.name in weights]
        heaviest = {weight.stream: weight for weight in sorted(ranked, key=lambda weight: weight.mean)}
        misordered = [found.subject for found in results.findings_of("vsn-agrees", "warn") if not found.reason]
        self.measured = selection
        self.weights = DriverRows(results).of(weights)  # by row
        self.heaviest = [heaviest[stream] for stream in sorted(heaviest)]  # in each stream
        self.misordered = [STREAM_WORDS[stream] for stream in misordered if stream]  # streams
        self.ordered = [STREAM_WORDS[stream] for stream in results.subjects("vsn-agrees", "pass")]
