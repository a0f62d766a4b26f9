"""Loading, describing and running Keras models on TensorFlow or torch, and training them on TensorFlow."""
