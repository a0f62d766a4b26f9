import numpy as np

from reportgen.analyses.attention import Attention, LayerAttention, Stack
from reportgen.analyses.attention.grids import HeadGrid, RowProfiles, mean_map
from reportgen.results import Results

MOST_CROSS_LAYERS = 3
MOST_OTHER_LAYERS, OF_A_STACK = 6, 3
AGREES = 0.7  # a correlation


class View:
    def __init__(self, attention: Attention, results: Results) -> None:
        self.layers = [LayerView(studied, results) for studied in attention.layers]
        self.cross = [own for own in self.layers if own.layer.role == "cross"]
        others = [own for own in self.layers if own.layer.role != "cross"]
        by_strength = sorted(others, key=lambda own: -own.studied.uniform_change)
        drawn = [own for own in by_strength if not own.layer.inert]  # the inert are uniform anyway
        drawn = drawn[: OF_A_STACK if attention.stack else MOST_OTHER_LAYERS]
        self.stack = (
            StackView(attention.stack, results.config.thresholds["stack_agreement"]) if attention.stack else None
        )
        self.undrawn = len(others) - len(drawn)
        self.sinks = sum(len(own.sinks) for own in self.layers)
        # Whether a pattern was looked for head by head.
        self.by_head = results.findings_of("attention-has-pattern")[0].method > 1
        self.cross_maps = [
            (own, CrossMaps(own.studied, results) if own.studied.entropy is not None else None)
            for own in self.cross[:MOST_CROSS_LAYERS]
        ]
        self.others = others  # the rest is about these
        self.active = [own.layer.label for own in others if own.matters == "pass"]
        self.other_count = len(others)
        self.tested = any(own.matters != "skipped" for own in others)
        self.strongest = by_strength[0] if others else None
        self.drawn = [DrawnLayer(number, own, results) for number, own in enumerate(others, 1) if own in drawn]
        self.roles = {own.layer.role for own in others}
        self.any_symmetry = any(own.studied.symmetry is not None for own in others)
        self.any_mask = any(own.layer.masked for own in others)


class LayerView:
    def __init__(self, studied: LayerAttention, results: Results) -> None:
        name = studied.layer.name
        pattern, matters = results.finding("attention-has-pattern", name), results.finding("attention-matters", name)
        faithful = next((found for found in results.findings_of("attention-faithful") if found.subject == name), None)
        deciding_head = faithful.facts.get("head") if faithful else None
        change = studied.uniform.mae_change if studied.uniform and matters.status == "pass" else None
        self.error_change = None
        if change and change.low is not None:
            self.error_change = "unclear" if change.covers(0) else "adds" if change.low > 0 else "lowers"
        self.layer = studied.layer
        self.studied = studied
        self.least_entropy = pattern.value  # which `pattern` was judged on
        self.pattern = pattern.status
        self.matters = matters.status
        self.faithful = faithful
        self.patterned_heads = [head + 1 for head in studied.patterned_heads]  # from 1
        self.faithful_heads = [head + 1 for head in studied.faithful_heads]
        self.near_miss = bool(faithful and faithful.reason == "steps" and (faithful.value or 0) > 1)
        self.sinks = [head + 1 for head in studied.sinks]
        self.only_some_patterned = 0 < len(studied.patterned_heads) < studied.layer.heads
        self.believed = name in results.conclusion.believed_layers
        self.deletion_test = next((test for test in studied.deletion_tests if test.head == deciding_head), None)


class StackView:
    def __init__(self, stack: Stack, partly: float) -> None:
        widths, agreement = np.diff(stack.edges), stack.agreement
        ratios = [own / widths * widths.sum() for own in (stack.attention, stack.effect)]
        self.attention, self.effect = (np.repeat(own, widths)[::-1] for own in ratios)  # oldest step first
        # The newest and the oldest lag of the stretch in which each is highest.
        self.looks_most, self.moves_most = (
            (int(stack.edges[n]) + 1, int(stack.edges[n + 1])) for n in np.argmax(ratios, axis=1)
        )
        self.layers, self.correlation = stack.layers, agreement
        self.standing = (
            "even"
            if agreement is None
            else "agrees"
            if agreement >= AGREES
            else "partly"
            if agreement >= partly
            else "differs"
        )


class CrossMaps:
    def __init__(self, studied: LayerAttention, results: Results) -> None:
        self.window, mean = HeadGrid(results, studied, one_window=True), mean_map(studied)
        by_key = mean.mean(axis=0)
        self.window_peak = int(self.window.ratios.mean(axis=(0, 1)).argmax())  # the key with the most weight
        self.mean = mean  # (rows, keys) ratios
        self.chosen_rows = RowProfiles(studied, 3)
        self.mean_peak = int(by_key.argmax())
        self.mean_lowest = float(by_key.min())  # of the keys' ratios, over all rows
        self.mean_highest = float(by_key.max())


class DrawnLayer:
    def __init__(self, number: int, layer: LayerView, results: Results) -> None:
        by_head = np.nan_to_num(layer.studied.head_entropy, nan=1)
        self.grid = HeadGrid(results, layer.studied, one_window=layer.studied.mean_hides_pattern)
        self.number = number  # among the layers other than cross-attention, from 1
        self.view = layer
        self.sharpest_head = int(by_head.argmin()) + 1  # from 1
        self.least_entropy = float(by_head.min())
        self.peak = int(mean_map(layer.studied).mean(axis=0).argmax())  # the key with the most weight
