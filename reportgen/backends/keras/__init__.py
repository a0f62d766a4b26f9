"""Loading, describing and probing Keras models on TensorFlow or torch, and training them on TensorFlow."""
