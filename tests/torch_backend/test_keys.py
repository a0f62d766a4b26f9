"""Transformers that are trained on a planted answer, whose attention must be labelled by it and judged fairly."""

import numpy as np
import pytest

import reportgen
from reportgen.analyses.attention import Attention
from tests.functions.opened import adapter
from tests.output.reading import words
from tests.torch_backend.small import nn, torch

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = ["load", "sun", "wind", "rain"]
PAST = np.random.default_rng(0).standard_normal((2300, 24, 4)).astype("f4")
SPANS = ((24, 19), (18, 13), (12, 7), (6, 1))


def trained_and_audited(model, past, target, steps=250):
    optimiser, x, y = torch.optim.Adam(model.parameters(), 0.01), torch.tensor(past), torch.tensor(target)
    for _ in range(steps):
        rows = torch.randint(2000, (64,))
        optimiser.zero_grad()
        (model(x[rows]) - y[rows]).square().mean().backward()
        optimiser.step()
    data = {"dynamic": past[2000:], "target": target[2000:], "dynamic_names": NAMES[: past.shape[2]]}
    return reportgen.audit(model.eval(), data, windows=128)


class Stack(nn.Module):
    """Each window is normalised and cut into tokens. The forecast is read off a last, learned token."""

    def __init__(self, depth=1, tokens=4, width=6, cut=lambda x: x.reshape(-1, 4, 6), normalise=False):
        super().__init__()
        torch.manual_seed(0)
        self.cut, self.normalise = cut, normalise
        self.embed, self.head = nn.Linear(width, 16), nn.Linear(16, 1)
        self.places, self.token = nn.Parameter(torch.randn(tokens, 16)), nn.Parameter(torch.randn(1, 1, 16))
        block = nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(block, depth, enable_nested_tensor=False)

    def forward(self, x):
        mean, scale = (x.mean(1, keepdim=True), x.std(1, keepdim=True)) if self.normalise else (0, 1)
        tokens = self.embed(self.cut((x - mean) / scale)) + self.places
        encoded = self.encoder(torch.cat([tokens, self.token.expand(len(x), -1, -1)], 1))
        return (self.head(encoded[:, -1:]) * scale + mean)[..., 0]


def peak(studied):
    """The key to which the faithful heads give most."""
    return int(studied.mean[list(studied.faithful_heads)].mean(axis=(0, 1)).argmax())


def test_a_patch_is_found_after_normalisation_and_believed():
    results = trained_and_audited(Stack(normalise=True), PAST[..., :1], PAST[:, 8:10, 0].sum(1, keepdims=True))
    (studied,) = results.need(Attention).layers
    assert (studied.layer.key_spans, studied.layer.kept_rows) == ((*SPANS, None), (4,))
    assert (peak(studied), results.conclusion.believed_layers) == (1, (studied.layer.name,))
    assert "share goes to 13–18 steps back" in words(results)


def test_variables_as_tokens_are_named_and_have_no_time_axis():
    results = trained_and_audited(Stack(width=24, cut=lambda x: x.mT), PAST, PAST[:, -1:, 2])
    (studied,) = results.need(Attention).layers
    assert (studied.layer.key_inputs, studied.layer.spans, peak(studied)) == ((*NAMES, None), None, 2)
    assert "at which inputs the model looks" in words(results)
    assert "where in time" not in words(results)


def test_six_layers_keep_their_patches_and_give_one_answer():
    results = trained_and_audited(Stack(depth=6), PAST[..., :1], PAST[:, 8:10, 0].sum(1, keepdims=True))
    attention = results.need(Attention)
    assert {studied.layer.key_spans for studied in attention.layers} == {(*SPANS, None)}
    assert [studied.layer.label for studied in attention.layers] == [f"encoder {n}, self" for n in range(1, 7)]
    assert attention.stack.edges.tolist() == [0, 6, 12, 18, 24]
    assert attention.stack.effect.argmax() == attention.stack.attention.argmax() == 2
    assert "As a whole, the model looks where the forecast comes from" in words(results)


def test_a_circular_embedding_and_a_decoders_future_are_times():
    class Decoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.values, self.marks = nn.Conv1d(1, 8, 3, padding=1, padding_mode="circular"), nn.Linear(1, 8)
            self.attention, self.head = nn.MultiheadAttention(8, 1, batch_first=True), nn.Linear(8, 1)

        def forward(self, dynamic, future):
            tokens = self.values(torch.cat([dynamic[:, -4:], 0 * future], 1).mT).mT
            tokens = tokens + nn.functional.pad(self.marks(future), (0, 0, 4, 0))
            return self.head(self.attention(tokens, tokens, tokens)[0])[:, -3:, 0]

    with adapter(Decoder(), {"dynamic": PAST[:40, :, :1], "future": PAST[:40, :3, 1:2]}) as opened:
        assert opened.layers[0].key_spans == ((4, 3), (4, 2), (3, 1), (2, 1), (0, 0), (-1, -1), (-2, -2))


class Pointing(nn.Module):
    """One head looks hard at one key. The answer's patch also has a path of its own."""

    def __init__(self, key):
        super().__init__()
        torch.manual_seed(0)
        self.scores, self.skip = 6.0 * (torch.arange(5) == key), nn.Linear(6, 1)
        self.token, self.value = torch.ones(1, 1, 6), nn.Linear(6, 1)

    def forward(self, x):
        tokens = torch.cat([x.reshape(-1, 4, 6), self.token.expand(len(x), -1, -1)], 1)
        return ((self.scores + 0.2 * tokens[..., 0]).softmax(1)[..., None] * self.value(tokens)).sum(1) + self.skip(
            tokens[:, 1]
        )


def test_sharp_attention_on_the_wrong_patch_is_not_believed():
    model = Pointing(key=3)
    model.scores[1] = -3
    results = trained_and_audited(model, PAST[..., :1], PAST[:, 8:9, 0] + 0.3 * PAST[:, -1:, 0])
    assert (results.status("attention-has-pattern"), results.status("attention-matters")) == ("pass", "pass")
    assert (results.conclusion.attention, results.verdict.explanations) == ("misleading", "stop")


def test_a_head_that_rests_on_a_token_is_a_sink():
    results = trained_and_audited(Pointing(key=4), PAST[..., :1], PAST[:, 8:9, 0], steps=100)
    assert (results.need(Attention).layers[0].sinks, results.conclusion.believed_layers) == ((0,), ())
    assert "Head 1 is a sink" in words(results)
