"""Results to files, and archives back to results. Nothing here imports TensorFlow."""
