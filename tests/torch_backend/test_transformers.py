"""Hugging Face's PatchTST and Chronos-Bolt, held against the maps that they return themselves."""

import numpy as np
import pytest

from reportgen.models.adapter import Batch
from tests.functions.opened import adapter
from tests.needs import optional
from tests.torch_backend.small import nn, torch

pytestmark = pytest.mark.filterwarnings("ignore")
PAST = np.random.default_rng(0).normal(10, 2, (16, 64, 3)).astype("f4")
SPANS = ((64, 49), (48, 33), (32, 17), (16, 1))


class Wrapped(nn.Module):
    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model.eval(), call

    def forward(self, past):
        return self.call(self.model, past)


@pytest.mark.parametrize("across", [False, True])
def test_patchtst_is_read_for_the_explained_channel(across):
    transformers = optional("transformers")
    torch.manual_seed(0)
    sizes = {"context_length": 64, "patch_length": 16, "patch_stride": 16, "prediction_length": 4, "d_model": 16}
    config = transformers.PatchTSTConfig(
        num_input_channels=3,
        num_hidden_layers=2,
        channel_attention=across,
        init_std=0.3,
        attn_implementation="eager",
        **sizes,
    )
    model = Wrapped(transformers.PatchTSTForPrediction(config), lambda own, past: own(past).prediction_outputs)
    own = model.model(torch.tensor(PAST), output_attentions=True).attentions[0].detach().unflatten(0, (16, 3))
    with adapter(model, {"dynamic": PAST, "dynamic_names": list("abc")}, output_index=1) as opened:
        read, layers = opened.capture(Batch({"dynamic": PAST})).attention[0], opened.layers
    expected = own.transpose(1, 2).flatten(2, 3) if across else own[:, 1]
    np.testing.assert_allclose(read, expected, atol=1e-5)
    assert [layer.key_spans for layer in layers] == [SPANS, None][: 1 + across] * 2
    assert [layer.key_inputs for layer in layers] == [None, tuple("abc")][: 1 + across] * 2


def test_chronos_bolt_has_patches_and_a_token_in_every_layer():
    pipeline = optional("chronos").BaseChronosPipeline.from_pretrained("amazon/chronos-bolt-tiny")
    pipeline.model.set_attn_implementation("eager")
    model, returned = Wrapped(pipeline.model, lambda own, past: own(past[..., 0]).quantile_preds[:, 4]), []
    calls = [own for own in model.modules() if type(own).__name__ == "T5Attention"]
    hooks = [own.register_forward_hook(lambda _, __, output: returned.append(output[-1].detach())) for own in calls]
    model(torch.tensor(PAST[..., :1]))
    for hook in hooks:
        hook.remove()
    with adapter(model, {"dynamic": PAST[..., :1]}) as opened:
        read, layers = opened.capture(Batch({"dynamic": PAST[..., :1]})).attention, opened.layers
    for ours, theirs in zip(read, returned, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert [layer.key_spans for layer in layers if layer.keys > 1] == [(*SPANS, None)] * 8
    assert [layer.label for layer in layers[3:6]] == ["encoder 4, self", "decoder 1, self", "decoder 1, cross"]
