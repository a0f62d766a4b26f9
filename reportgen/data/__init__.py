"""Read and validate what users supply. Nothing here imports TensorFlow."""
