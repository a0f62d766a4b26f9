"""Only import and train the demo's model, with Keras's own `fit`."""

import keras
import numpy as np
from base_attentive import BaseAttentive

from reportgen.demos.building import ARGUMENTS, BATCH, EPOCHS, HORIZON

data = np.load("all.npz")
inputs = [data[key] for key in ("static", "dynamic", "future")]
model = BaseAttentive(*(values.shape[-1] for values in inputs), forecast_horizon=HORIZON, **ARGUMENTS)
model([values[:2] for values in inputs])
model.compile(keras.optimizers.Adam(1e-3), "mse", metrics=["mae"])
model.fit(inputs, data["target"], BATCH, EPOCHS, validation_split=0.2, verbose=0)
