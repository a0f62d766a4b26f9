"""The same pairs through Xplique's integrated gradients: its default 50 steps, batch 256, warm."""

import json
import time

import keras
import numpy as np
from base_attentive import BaseAttentive  # noqa: F401  (registers the class)
from xplique.attributions import IntegratedGradients

model, pairs = keras.saving.load_model("model.keras", compile=False), np.load("pairs.npz")
streams = ("static", "dynamic", "future")
starts = [pairs[f"{stream}_start"] for stream in streams]
# Xplique takes one tensor and a scalar baseline, so it gets the packed distance from the baseline.
packed = np.hstack([(pairs[s] - start).reshape(len(pairs[s]), -1) for s, start in zip(streams, starts, strict=True)])
flat = keras.Input(packed.shape[1:])
parts = keras.ops.split(flat, np.cumsum([start.size for start in starts])[:-1].tolist(), axis=1)
forecast = model(
    [keras.ops.reshape(part, (-1, *start.shape)) + start for part, start in zip(parts, starts, strict=True)]
)
wrapped = keras.Model(flat, forecast[:, :, 0])
selectors = np.eye(forecast.shape[1], dtype="f4")[pairs["steps"]]

explainer = IntegratedGradients(wrapped, batch_size=256)
explainer(packed[:12], selectors[:12])  # traces the full batch and the last, shorter one
start = time.perf_counter()
attributions = explainer(packed, selectors).numpy()
seconds = time.perf_counter() - start

changes = ((wrapped(packed) - wrapped(0 * packed[:1])).numpy() * selectors).sum(axis=1)
worst = np.abs(attributions.sum(axis=1) - changes).max() / np.abs(changes).mean()
print(json.dumps({"ms": 1000 * seconds / len(packed), "worst": float(worst)}))
