"""Reading and validating what users supply. Nothing here imports TensorFlow."""
