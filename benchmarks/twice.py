"""Two audits of one live model in one process."""

import time

import keras
from base_attentive import BaseAttentive  # noqa: F401  (registers the class)

import reportgen

model, seconds = keras.saving.load_model("model.keras", compile=False), []
for _ in range(2):
    start = time.perf_counter()
    reportgen.audit(model, "256.npz")
    seconds.append(f"{time.perf_counter() - start:.1f} s")
print(" and ".join(seconds))
