"""The core of every audit: series, cutoffs, actual values and forecasts. Nothing here needs a model."""
