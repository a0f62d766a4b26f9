from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn, warn_unless
from reportgen.analyses.selection import Selection


@check("vsn-agrees", method=5, picture="weights", selection_agreement=Threshold(0.8))
def selection_agrees(selection: Selection, evidence: Evidence) -> Findings:
    least, flagged = evidence.config.thresholds["selection_agreement"], selection.understated + selection.overstated
    if not selection.concordance:
        yield skip("no-selection")
    for stream, concordance in selection.concordance.items():
        share = concordance.agreeing / concordance.pairs if concordance.pairs else None
        misstated = [name for name in flagged if selection.weights[name].stream == stream]
        if misstated and (share is None or share >= least):
            yield warn(len(misstated), 0, stream, "misstated")
        elif share is not None:
            yield warn_unless(share >= least, share, least, stream)
        else:
            yield skip("nothing-to-order" if evidence.scope.enough else "too-few-windows", stream)
