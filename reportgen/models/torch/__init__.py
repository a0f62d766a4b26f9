"""Adapters for PyTorch modules, and Keras models that run on torch."""
