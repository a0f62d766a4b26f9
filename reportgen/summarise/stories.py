"""Each told forecast, with its window and where attention looked."""

from reportgen.measure.measurements import Measurements
from reportgen.plan.plan import Plan
from reportgen.results.stories import Story
from reportgen.summarise.data import make_example


def summarise_stories(plan: Plan, measured: Measurements) -> tuple[Story, ...]:
    kinds = {row: kind for kind, row in measured.forecasts.examples.items()}
    stories = []
    for told in measured.told:
        example = make_example(plan, measured.forecasts, kinds.get(told.row, "asked"), told.row)
        story = Story(
            example=example,
            asked=example.number in plan.settings.explain,
            reference=told.reference,
            reference_windows=told.reference_windows,
            of_its_series=told.of_its_series,
            exact=told.exact,
            parts=tuple(told.parts),
            lesser=tuple(told.lesser),
            attention=measured.readings.profiles.get(told.row, {}),
        )
        stories.append(story)
    return tuple(stories)
