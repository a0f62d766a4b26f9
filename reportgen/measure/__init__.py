"""Values for each window. Large tensors are reduced as they pass."""
