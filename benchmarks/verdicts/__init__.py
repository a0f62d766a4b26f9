"""The verdict on the model, measured as a classifier of sound and mistaken forecasting jobs on real public tables."""
