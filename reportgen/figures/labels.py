"""The report's labels, in characters that some font can draw."""

from reportgen.text.names import printable, shorten
from reportgen.text.typeface import drawable
from reportgen.views.labels import Labels


class DrawnLabels(Labels):
    def text(self, words: str, width: int = 28) -> str:
        return shorten(drawable(printable(words)), width)
