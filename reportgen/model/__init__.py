"""Loading, describing, probing and training models. The only importer of Keras and TensorFlow."""
