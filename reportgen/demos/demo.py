"""Training a demo's model and auditing it."""

from typing import Any, Literal

from reportgen.models.recipe import Recipe
from reportgen.progress import Progress
from reportgen.records import STREAMS, Array, record
from reportgen.results import Results
from reportgen.workflows.audit import audit


@record
class Demo:
    windows: dict[str, Array]  # the three streams and the target
    trained_on: int  # the first so many windows
    validated_on: int  # the next so many
    audited_from: int
    recipe: Recipe
    config: dict[str, Any]
    baseline: Literal["mean", "zeros"] = "mean"
    logs_epochs: bool = False

    def part(self, rows: Array | slice) -> dict[str, Array]:
        return {key: values[rows] for key, values in self.windows.items()}

    def run(self, progress: Progress) -> Results:
        progress("Training", 0)
        from reportgen.models.keras.training import Batch, train

        def take(rows: Array | slice) -> Batch:
            part = self.part(rows)
            return {stream: part[stream] for stream in STREAMS}, part["target"]

        validation = take(slice(self.trained_on, self.trained_on + self.validated_on))
        trained = train(self.recipe, take, self.trained_on, validation, progress)
        history = trained.history
        if self.logs_epochs:
            del history["step"]
        held_out = self.part(slice(self.audited_from, None))
        training = self.part(slice(self.trained_on))
        return audit(trained.model, held_out, training, history, self.config, baseline=self.baseline, progress=progress)
