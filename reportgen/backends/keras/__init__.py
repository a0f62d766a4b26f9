"""Loading, describing, probing and training Keras models on TensorFlow."""
