"""A heading stays with its figure, which can leave the foot of a page blank. Some of that goes between its blocks."""

from collections.abc import Iterator
from typing import Any

MOST_BLANK = 0.2  # of a page's text area
WIDEST_GAP = 0.05  # of the same, added between two blocks
CONTAINERS = ("html", "body", "main", "section")


def spread_out(document: Any) -> Any:
    """The laid-out document. Moving its boxes takes no time, where laying it out again would take seconds."""
    from weasyprint.layout.background import layout_box_backgrounds

    pages = list(document.pages)
    for number, page in enumerate(pages[:-1]):
        sheet = page._page_box
        blocks = list(blocks_of(sheet))
        excess = (blank_share(sheet) - MOST_BLANK) * sheet.height
        # A heading keeps close to what follows it.
        gaps = [False, *(block.element_tag not in ("h1", "h2", "h3") for block in blocks[:-1])]
        if excess > 0 and any(gaps):
            gap = min(excess / sum(gaps), WIDEST_GAP * sheet.height)
            for n, block in enumerate(blocks):
                block.translate(dy=gap * sum(gaps[: n + 1]))
                layout_box_backgrounds(sheet, block, None)  # they stay behind otherwise
            pages[number] = type(page)(sheet)  # which finds the links' places anew
    return document.copy(pages)


def blocks_of(box: Any) -> Iterator[Any]:
    """Without the running header and footer, which stand for no element."""
    for child in box.children:
        if child.element_tag in CONTAINERS:
            yield from blocks_of(child)
        elif child.element is not None:
            yield child


def blank_share(sheet: Any) -> float:
    top = sheet.content_box_y()
    return float(
        1 - (max((b.border_box_y() + b.border_height() for b in blocks_of(sheet)), default=top) - top) / sheet.height
    )
