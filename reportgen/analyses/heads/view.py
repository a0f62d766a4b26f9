from reportgen.analyses.analysis import NothingToShowError
from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.attention.grids import is_flat, relative
from reportgen.analyses.heads import Heads, LayerHeads
from reportgen.results import Results


class View:
    def __init__(self, heads: Heads, results: Results) -> None:
        attention = results.need(Attention)
        if (main := attention.main) is None:
            raise NothingToShowError
        rows = {name: HeadsRow(own, attention.by_name()[name], results) for name, own in heads.layers.items()}
        ratios = relative(main.layer, main.mean)
        self.main = rows[main.layer.name]
        self.entropy = main.head_entropy  # (heads,) of the main layer, as are the next four
        self.entropy_range = (float(main.head_entropy.min()), float(main.head_entropy.max()))
        self.profiles = (
            ratios.sum(axis=1) / (ratios > 0).sum(axis=1).clip(1) if main.layer.masked else ratios.mean(axis=1)
        )
        self.percent_effects = [100 * effect.share.value if effect.share else 0.0 for effect in main.heads_patched]
        self.flat = is_flat(results, main.layer)
        self.zeroed = rows[main.layer.name].differ.method == 1  # heads were set to zero, not patched
        self.rows = list(rows.values())


class HeadsRow:
    def __init__(self, heads: LayerHeads, studied: LayerAttention, results: Results) -> None:
        effects = studied.heads_patched
        self.layer = studied.layer
        self.measured = heads
        self.differ = results.finding("heads-differ", studied.layer.name)
        self.largest = max(effects, key=lambda effect: effect.strength, default=None)  # of patching one head
        self.largest_mae_change = max(
            (effect.mae_change.value for effect in effects if effect.mae_change), default=None
        )
