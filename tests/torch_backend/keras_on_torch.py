"""Run as a script, since Keras has one backend a process. Leaves a saved BaseAttentive and its data behind."""

import sys

import numpy as np

from reportgen.data.model_source import read_model
from reportgen.models.adapter import Batch
from reportgen.models.keras.runtime import keras
from tests.functions.opened import adapter
from tests.keras_backend import tiny

assert sys.modules.setdefault("tensorflow", None) is None  # from here on, importing it fails

data = tiny.data()
stack, transformer = ["cross", "hierarchical", "memory"], {"encoder_type": "transformer"}
model = tiny.model(data, attention_stack=stack, architecture_config=transformer, quantiles=[0.1, 0.5, 0.9])
own = keras.ops.convert_to_numpy(model(list(data.values())))
selected = keras.ops.convert_to_numpy(model.dynamic_processor._vsn.variable_importances_)[..., 0]

# The cross-attention's scores, as the layer itself returns them.
layer, calls = model.decoder_cross_attention.attention, []
hook = layer.register_forward_hook(lambda _, args, kwargs, output: calls.append(kwargs), with_kwargs=True)
model(list(data.values()))
hook.remove()
scores = keras.ops.convert_to_numpy(layer(**calls[0], return_attention_scores=True)[1])

# A file that was loaded and saved again is the kind that Keras loads with random weights.
model.save("first.keras")
keras.saving.load_model("first.keras", compile=False).save("again.keras")
with adapter(read_model("again.keras"), data) as opened:
    names, captured = [layer.name for layer in opened.layers], opened.capture(Batch(data))
    np.testing.assert_allclose(opened.forecast(Batch(data)), own, atol=1e-5)
    assert opened.description.verified_weights == len(model.weights)
    assert (opened.gaps, opened.description.cores[0].replaced) == ({}, ())
assert sorted(names) == ["cross", "encoder", "fusion", "long", "memory", "short"]
np.testing.assert_allclose(captured.attention[names.index("cross")], scores, atol=1e-5)
np.testing.assert_allclose(captured.selection["dynamic"], selected, atol=1e-6)

(small := tiny.model(data)).save("model.keras")
np.savez("test.npz", **data, target=keras.ops.convert_to_numpy(small(list(data.values()))) + 2)
