"""One folder for each question that an audit asks. docs/architecture.md says what a folder holds."""

# The report lists the checks in this order.
NAMES = (
    "leakage",
    "generalisation",
    "drift",
    "overview",
    "spread",
    "accuracy",
    "failures",
    "calibration",
    "importance",
    "expectations",
    "partial_dependence",
    "shapley",
    "outputs",
    "capture",
    "attention",
    "heads",
    "selection",
    "agreement",
    "integrated_gradients",
    "saliency",
    "horizon",
    "contrast",
    "attention_drift",
    "reruns",
)
