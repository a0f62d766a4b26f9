"""The least that any gradient explainer must do: import, load the model, and run one traced gradient."""

import keras
import numpy as np
import tensorflow as tf
from base_attentive import BaseAttentive  # noqa: F401  (registers the class)

model = keras.saving.load_model("model.keras", compile=False)
data = np.load("256.npz")


@tf.function
def gradient(inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        forecast = model(inputs, training=False)[:, 0]
    return tape.gradient(forecast, inputs)


gradient([tf.constant(data[key][:32]) for key in ("static", "dynamic", "future")])
