"""Attention in torch modules, held against the same attention written out by hand."""

import warnings

import numpy as np
import pytest

import reportgen
from reportgen.models.adapter import Batch
from reportgen.models.interventions import ActivationPatch, UniformAblation
from tests.functions.opened import PAST, adapter
from tests.torch_backend.small import around, called, nn, shaken, torch

F = nn.functional
LAGS = (6, 5, 4, 3, 2, 1)
LATER = torch.ones(6, 6, dtype=torch.bool).triu(1)
NEARNESS = -0.3 * (torch.arange(6)[:, None] - torch.arange(6)).abs()
PADDED = PAST.copy()
PADDED[::3, 4:] = 0


def heads(steps):
    return steps.unflatten(-1, (2, 2)).transpose(1, 2)


def scores(x):
    return heads(x) @ heads(x).mT / 2**0.5


def joined(mixed):
    return mixed.transpose(1, 2).flatten(2)


def multihead(**options):
    """With the identity for every projection, it is `scores` and `joined`."""
    layer = nn.MultiheadAttention(4, 2, bias=False, **options)
    del layer.in_proj_weight, layer.out_proj.weight
    layer.register_buffer("in_proj_weight", torch.eye(4).repeat(3, 1))
    layer.out_proj.register_buffer("weight", torch.eye(4))
    return {"attention": layer}


def spelled_out(x):
    terms = (scores(x) - scores(x).amax(-1, keepdim=True)).exp()
    return terms / terms.sum(-1, keepdim=True)


def assigned(x, cells):
    found = scores(x)
    found[cells] = -torch.inf
    return found.softmax(-1)


def heads_first(_, x):
    folded = torch.cat(x.split(2, dim=2))
    mixed = torch.bmm(torch.bmm(folded, folded.mT).div_(2**0.5).softmax(2), folded)
    return torch.cat(mixed.chunk(2), dim=2)


def own_kernel(_, x):
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.FLASH_ATTENTION):
        return joined(F.scaled_dot_product_attention(*[heads(x)] * 3))


class LoopedAttention(nn.Module):
    def forward(self, x):
        return torch.cat([(part @ part.mT / 2**0.5).softmax(-1) @ part for part in x.split(2, dim=2)], dim=2)


def sdpa(**options):
    return lambda _, x: joined(F.scaled_dot_product_attention(*[heads(x)] * 3, **options))


def weighing(weights):
    return lambda m, x: joined(weights(m, x) @ heads(x))


def padding(model):
    return model.padded[:, None, None]


# The body, its parts, which keys it hides, and what it adds to the scores.
WAYS = {
    "multihead": (lambda m, x: m.attention(x, x, x)[0], multihead(batch_first=True), None, 0),
    "steps first": (lambda m, x: m.attention(*[x.transpose(0, 1)] * 3)[0].transpose(0, 1), multihead(), None, 0),
    "padding": (lambda m, x: m.attention(x, x, x, m.padded)[0], multihead(batch_first=True), padding, 0),
    "padding, causal and no weights": (
        lambda m, x: m.attention(x, x, x, m.padded, False, LATER)[0],
        multihead(batch_first=True),
        lambda m: padding(m) | LATER,
        0,
    ),
    "sdpa": (sdpa(), {}, None, 0),
    "sdpa, causal": (sdpa(is_causal=True), {}, lambda _: LATER, 0),
    "sdpa, bias in the mask": (sdpa(attn_mask=NEARNESS.masked_fill(LATER, -torch.inf)), {}, lambda _: LATER, NEARNESS),
    "sdpa, own kernel": (own_kernel, {}, None, 0),
    "einsum": (lambda _, x: torch.einsum("bhqk,bhkd->bqhd", scores(x).softmax(-1), heads(x)), {}, None, 0),
    "keys before rows": (lambda _, x: torch.einsum("bhkq,bhkd->bqhd", scores(x).softmax(2), heads(x)), {}, None, 0),
    "masked_fill": (weighing(lambda m, x: scores(x).masked_fill_(padding(m), -1e4).softmax(-1)), {}, padding, 0),
    "where": (
        weighing(lambda m, x: torch.where(padding(m), torch.full((), -1e9), scores(x)).softmax(-1)),
        {},
        padding,
        0,
    ),
    "exp over sum": (weighing(lambda _, x: spelled_out(x)), {}, None, 0),
    "log_softmax": (weighing(lambda _, x: scores(x).log_softmax(-1).exp()), {}, None, 0),
    "assigned by mask": (weighing(lambda _, x: assigned(x, (..., LATER))), {}, lambda _: LATER, 0),
    "assigned by slice": (weighing(lambda _, x: assigned(x, (..., slice(2)))), {}, lambda _: torch.arange(6) < 2, 0),
    "heads first": (heads_first, {}, None, 0),
    "head by head": (lambda m, x: m.attention(x), {"attention": LoopedAttention()}, None, 0),
}


@pytest.mark.parametrize("way", WAYS)
def test_attention_is_read_and_ablated(way):
    body, parts, hidden, bias = WAYS[way]
    model, past, donors = around(body, **parts), PADDED[:9], PADDED[10:19]

    @torch.no_grad()
    def by_hand(windows, level=1):
        model(torch.tensor(windows))
        x, hides = model.embed(torch.tensor(windows)), hidden(model) if hidden else torch.tensor(False)
        weights = (level * (scores(x) + bias)).masked_fill(hides, -torch.inf).softmax(-1)
        return weights, weights @ heads(x)

    (weights, own), (even, uniform), patched = by_hand(past), by_hand(past, 0), by_hand(donors)[1]
    with adapter(model, {"dynamic": PADDED}) as opened:
        (layer,) = opened.layers
        captured = opened.capture(Batch({"dynamic": past}))
        base, variants = opened.ablate(
            Batch({"dynamic": past}),
            Batch({"dynamic": donors}),
            [UniformAblation(0), ActivationPatch(0), ActivationPatch(0, 1)],
        )
        forecasts = [base, *(forecast for _, forecast in variants)]
    assert (layer.heads, layer.key_lags, layer.masked) == (2, LAGS, hidden is not None)
    np.testing.assert_allclose(captured.attention[0], weights, atol=1e-5)
    if hidden:
        np.testing.assert_allclose(captured.uniform[0], even, atol=1e-6)
    for got, mixed in zip(forecasts, (own, uniform, patched, torch.stack([own[:, 0], patched[:, 1]], 1)), strict=True):
        np.testing.assert_allclose(got[..., 0, 0], model.head(joined(mixed).flatten(1)).detach(), atol=1e-4)


def test_the_fast_path_of_an_encoder_is_read_layer_by_layer():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 2)
    model = around(lambda m, x: m.encoder(x), encoder=encoder).eval()
    with adapter(model) as opened:
        names, maps = [layer.name for layer in opened.layers], opened.capture(Batch({"dynamic": PAST})).attention
    assert names == ["encoder.layers.0.self_attn", "encoder.layers.1.self_attn"]
    x = model.embed(torch.tensor(PAST))
    for block, read in zip(encoder.layers, maps, strict=True):
        np.testing.assert_allclose(read, block.self_attn(x, x, x, average_attn_weights=False)[1].detach(), atol=1e-5)
        x = block(x)


def test_an_encoder_that_is_another_function_off_its_fast_path_is_only_called():
    """The fast path writes zeros at padded steps, and the other does not."""
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1)
    with warnings.catch_warnings(action="ignore"):
        model = around(lambda m, x: m.encoder(x, src_key_padding_mask=m.padded), encoder=encoder)
        own = called(model, PADDED)
    with adapter(model, {"dynamic": PADDED}) as opened:
        np.testing.assert_allclose(opened.forecast(Batch({"dynamic": PADDED}))[..., 0, 0], own, atol=1e-5)
        assert (opened.gradient, opened.capture) == (None, None)
        assert "fused kernels" in opened.gaps["gradients"].detail


def pooled(m, x, axis=1):
    return (m.score(x).softmax(axis) * x).sum(axis)


@pytest.mark.parametrize(
    ("body", "lags"),
    [
        (pooled, LAGS),
        (lambda m, x: pooled(m, x.flip(1)), LAGS[::-1]),
        (lambda m, x: pooled(m, x[:, 1::2]), (5, 3, 1)),
        (lambda m, x: pooled(m, m.gru(x.transpose(0, 1))[0], axis=0), LAGS),
        (lambda m, x: pooled(m, F.avg_pool1d(x.mT, 2).mT), None),
    ],
)
def test_keys_are_called_lags_only_where_they_are(body, lags):
    with adapter(around(body, score=nn.Linear(4, 1), gru=nn.GRU(4, 4))) as opened:
        assert [(layer.heads, layer.rows, layer.key_lags) for layer in opened.layers] == [(1, 1, lags)]


def test_a_softmax_that_weighs_nothing_or_is_not_used_is_no_attention():
    def body(m, x):
        m.unused = x.softmax(1) * x
        return x.softmax(-1)

    with adapter(around(body)) as opened:
        assert (opened.layers, opened.gaps) == ((), {})


def test_attention_without_a_softmax_is_named_as_unread():
    class LinearAttention(nn.Module):
        def forward(self, x):
            return x @ (x.mT @ x)

    with adapter(around(lambda m, x: m.mixer(x), mixer=LinearAttention())) as opened:
        assert opened.description.unreadable_layers == ("mixer",)
        assert opened.gaps["attention"].reason == "failed"


def test_series_that_are_folded_into_the_batch_are_not_taken_for_heads():
    def body(m, x):
        alone = x.mT.reshape(-1, 6, 1).expand(-1, -1, 4)
        return m.attention(alone, alone, alone)[0].reshape(len(x), -1)

    with adapter(around(body, **multihead(batch_first=True))) as opened:
        assert [(layer.heads, layer.folds, layer.key_lags) for layer in opened.layers] == [(2, 4, LAGS)]


def test_a_mask_that_is_applied_only_when_needed_does_no_harm():
    def body(m, x):
        found = scores(x).masked_fill(padding(m), -1e9) if m.padded.any() else scores(x)
        return found.softmax(-1) @ heads(x)

    with adapter(around(body), {"dynamic": PADDED}) as opened:
        np.testing.assert_allclose(opened.capture(Batch({"dynamic": PAST})).uniform[0], 1 / 6)
        assert opened.description.padding == {"dynamic": 0}


def test_selection_weights_get_the_names_of_the_features_that_move_them():
    class VariableSelection(nn.Module):
        def __init__(self):
            super().__init__()
            self.score, self.mixing = nn.Linear(2, 2), torch.tensor([[0.0, 1], [1, 0]])

        def forward(self, x):
            return (self.score(x).softmax(-1) * (x @ self.mixing)).sum(-1)[:, -3:]

    model = shaken(nn.Sequential(VariableSelection()))
    with adapter(model) as opened:
        read = opened.capture(Batch({"dynamic": PAST})).selection["dynamic"]
        assert opened.layers == ()
    np.testing.assert_allclose(read, model[0].score(torch.tensor(PAST)).softmax(-1).flip(-1).detach(), atol=1e-6)
    model[0].mixing = torch.tensor([[1.0, 1], [1, 0]])
    with adapter(model) as opened:
        assert (opened.capture(Batch({"dynamic": PAST})).selection, opened.description.unlabelled_selection) == (
            {},
            True,
        )


def test_maps_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("reportgen.data.limits.ATTENTION_WEIGHTS", 71)
    model = around(lambda own, x: own.attend(x, x, x)[0], attend=nn.MultiheadAttention(4, 2, batch_first=True))
    with pytest.raises(reportgen.InputError, match="72 weights for each window"):
        reportgen.audit(model, {"dynamic": PAST})
