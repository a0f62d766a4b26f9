from reportgen.analyses.agreement import Agreement
from reportgen.results import Results

FEWEST_SPOKES, MOST_SPOKES = 3, 7


class View:
    def __init__(self, agreement: Agreement, results: Results) -> None:
        shares = agreement.shares
        ranked = sorted(shares["permutation"], key=lambda name: -max(own[name] for own in shares.values()))
        self.spokes = ranked[:MOST_SPOKES] if len(ranked) >= FEWEST_SPOKES else []
        firsts = {method: max(own, key=own.__getitem__) for method, own in shares.items()}
        self.worst = agreement.worst
        self.has_gradient = agreement.worst.driver in shares["saliency"]  # its driver
        self.shares = {method: [own[name] for name in self.spokes] for method, own in shares.items()}
        self.firsts = firsts  # the driver that each method ranks highest
        self.one_first = len(set(firsts.values())) == 1
