"""A model that can be asked again: forecasts under permutations and other changes, gradients and attention."""
