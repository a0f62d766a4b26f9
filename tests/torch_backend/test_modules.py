"""Calling a torch module, differentiating it, and leaving it as it was."""

import copy
import warnings

import numpy as np
import pytest

import reportgen
from reportgen import InputError
from reportgen.models.adapter import Batch
from reportgen.workflows.verify import mismatched_sources
from tests.functions.opened import FUTURE, PAST, STATIC, STREAMS, adapter, forecast
from tests.torch_backend.small import around, called, nn, shaken, torch

STEPS = np.arange(len(PAST)) % 3


class Attentive(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(2, 4), nn.Linear(4, 1)
        self.block = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)

    def forward(self, x_past):
        return self.head(self.block(self.embed(x_past))[:, -3:])


class Restless(Attentive):
    """Changes all it can in a call."""

    def __init__(self):
        super().__init__()
        self.table, self.log, self.fails_at = nn.Embedding(2, 1, max_norm=0.1), [], None
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, past):
        self.calls += 1
        self.log.append(torch.rand(1))
        self.last = past.mul_(2)
        if self.calls == self.fails_at:
            raise KeyboardInterrupt
        return super().forward(past) + self.table(torch.tensor(1))


def state(model):
    return (
        [(name, module.training, sorted(vars(module))) for name, module in model.named_modules()],
        [(name, tensor.data_ptr(), tensor.tolist()) for name, tensor in model.state_dict().items()],
        [
            (weight.requires_grad, None if weight.grad is None else weight.grad.tolist())
            for weight in model.parameters()
        ],
        (len(model.log), torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()),
        torch.backends.cuda.flash_sdp_enabled(),
    )


@pytest.mark.parametrize("fails_at", [None, 1, 2, 15])
def test_the_model_is_left_as_it_was(fails_at):
    model = shaken(Restless())
    model.fails_at, model.head.weight.grad = fails_at, torch.ones(1, 4)
    model.embed.requires_grad_(False)
    model.block.dropout.eval()
    before, past = state(model), PAST.copy()
    if fails_at:
        with pytest.raises(KeyboardInterrupt):
            reportgen.audit(model, {"dynamic": past})
    else:
        assert reportgen.audit(model, {"dynamic": past}).gaps == {}
    assert state(model) == before
    np.testing.assert_array_equal(past, PAST)


def test_streams_reach_their_parameters_and_gradients_are_exact():
    class Linear(nn.Module):
        def forward(self, future, past, static):
            return {"hidden": past, "prediction": static[:, :1] ** 2 + 3 * past[:, -3:, 0]}

    with adapter(Linear(), STREAMS) as opened:
        forecasts, gradients = opened.gradient(Batch(STREAMS), STEPS)
    rows, expected = np.arange(len(PAST)), np.zeros_like(PAST)
    expected[rows, 3 + STEPS, 0] = 3
    np.testing.assert_allclose(forecasts, STATIC[:, 0] ** 2 + 3 * PAST[rows, 3 + STEPS, 0], atol=1e-6)
    np.testing.assert_allclose(gradients["static"], 2 * STATIC * [1, 0])
    np.testing.assert_array_equal(gradients["dynamic"], expected)
    assert "future" not in gradients


@torch.no_grad()
def without_gradient(x):
    return x * 1


@pytest.mark.parametrize("hide", [torch.Tensor.detach, lambda x: x.data, without_gradient])
def test_gradients_pass_through_what_only_steers_training(hide):
    def centred(hidden):
        def body(m, x):
            m.logged = x.detach().numpy()
            return x + 2 * hidden(x.mean(1, keepdim=True))

        with adapter(around(body)) as opened:
            return opened.gradient(Batch({"dynamic": PAST}), STEPS)[1]["dynamic"]

    np.testing.assert_allclose(centred(hide), centred(lambda mean: mean), atol=1e-6)


def test_gradients_are_right_where_a_row_has_no_key_to_look_at():
    hidden = torch.zeros(6, 6).index_fill(0, torch.tensor(5), -1e30)
    faint = torch.ones(6, 1).index_fill(0, torch.tensor(5), 0.01)  # or no slope could match that row's rounding

    def gradient(attend):
        with adapter(around(lambda _, x: attend(x[:, None]) * faint)) as opened:
            return opened.gradient(Batch({"dynamic": PAST}), STEPS)[1]["dynamic"]

    fused = gradient(lambda x: nn.functional.scaled_dot_product_attention(x, x, x, hidden))
    np.testing.assert_allclose(fused, gradient(lambda x: (x @ x.mT / 2 + hidden).softmax(-1) @ x), atol=1e-4)


def test_random_weights_reach_recurrent_layers_and_pass_again():
    model, inputs = around(lambda m, x: m.lstm(x)[0], lstm=nn.LSTM(4, 4, batch_first=True)), Batch({"dynamic": PAST})
    twin, rng = copy.deepcopy(model), np.random.default_rng(7)
    for weight in twin.parameters():
        weight.data = weight.data.square().mean().sqrt() * torch.tensor(rng.standard_normal(weight.shape, "f4"))
    with adapter(model) as opened:
        for gradient, expected in ((opened.reweighted(7), twin), (opened.gradient, model)):
            got = gradient(inputs, STEPS)[0]
            np.testing.assert_allclose(got, called(expected, PAST)[np.arange(len(PAST)), STEPS], atol=1e-5)
        assert not opened.reweighted(None)(inputs, STEPS)[1]["dynamic"].any()


def traced(model):
    if not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no TorchScript")
    with warnings.catch_warnings(action="ignore"):
        return torch.jit.trace(model.eval(), torch.tensor(PAST), check_trace=False)


def in_inference_mode(model):
    model.forward = torch.inference_mode()(model.forward)
    return model


@pytest.mark.parametrize(
    ("convert", "slack"),
    [
        (nn.Module.double, 1e-5),
        (nn.Module.bfloat16, 0.1),
        (nn.DataParallel, 1e-5),
        (traced, 1e-5),
        (in_inference_mode, 1e-5),
    ],
)
def test_other_precisions_and_wrappings_are_read(convert, slack):
    own = called(model := shaken(Attentive()), PAST)
    with adapter(convert(model)) as opened:
        np.testing.assert_allclose(opened.forecast(Batch({"dynamic": PAST}))[..., 0], own, atol=slack)
        assert [(layer.heads, layer.keys) for layer in opened.layers] == [(2, 6)]


def test_many_windows_and_a_lone_one_are_forecast():
    model = around(lambda _, x: x.squeeze().transpose(1, 2))
    many = np.resize(PAST, (1025, 6, 2))
    with adapter(model) as opened:
        np.testing.assert_allclose(opened.forecast(Batch({"dynamic": many}))[..., 0, 0], called(model, many), atol=1e-5)


class WithFuture(nn.Module):
    def __init__(self):
        super().__init__()
        self.known = nn.Linear(2, 1)

    def forward(self, past, future=None):
        return past[:, -3:, :1] + (0 if future is None else self.known(future))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: around(lambda _, x: nn.functional.dropout(x)), "is random"),
        (lambda: around(lambda _, x: x - x.mean(0)), "mixes the windows"),
        (lambda: nn.Linear(5, 3), r"cannot be multiplied.*dynamic \(windows, 6, 2\)"),
        (lambda: nn.LazyLinear(3), "layers without weights"),
        (WithFuture, "optional argument 'future'"),
        (lambda: Attentive().state_dict(), "load them into the model"),
    ],
)
def test_what_cannot_be_audited_is_told_why(make, message):
    with pytest.raises(InputError, match=message):
        forecast(make())


def test_an_optional_stream_is_given_if_the_data_has_it():
    model = WithFuture()
    got = forecast(model, {"dynamic": PAST, "future": FUTURE})
    np.testing.assert_allclose(got, called(model, PAST, FUTURE)[..., 0], atol=1e-6)


def trained(model):
    optimiser = torch.optim.SGD(model.parameters(), 0.05)
    for _ in range(3):
        optimiser.zero_grad()
        (model(torch.tensor(PAST)) - 1).square().mean().backward()
        optimiser.step()
    return model


def started(model, start, part=""):
    for name, weight in model.named_parameters():
        if part in name:
            start(weight)
    return model


def with_a_template(model):
    model.template = nn.TransformerEncoderLayer(4, 2, 8)  # as is often kept beside a TransformerEncoder
    return model


@pytest.mark.parametrize(
    ("make", "counts"),
    [
        (Attentive, (4, 4)),
        (lambda: trained(Attentive()), (4, 0)),
        (lambda: with_a_template(trained(Attentive())), (4, 0)),
        (lambda: started(Attentive(), lambda weight: nn.init.uniform_(weight, -0.08, 0.08)), (0, 0)),
        (lambda: started(Attentive(), nn.init.normal_, "bias"), (0, 0)),
        (lambda: started(Attentive(), lambda bias: nn.init.constant_(bias, 0.01), "bias"), (4, 4)),
        (lambda: nn.Sequential(nn.Flatten(), nn.Linear(12, 8), nn.Linear(8, 8), nn.Linear(8, 3)), (0, 0)),
    ],
)
def test_only_biases_with_a_known_start_speak_of_training(make, counts):
    with adapter(make()) as opened:
        assert (opened.description.bias_vectors, opened.description.initial_bias_vectors) == counts


def test_a_module_is_verified_by_its_weights():
    model = shaken(Attentive())
    results = reportgen.audit(model, {"dynamic": PAST})
    assert not list(mismatched_sources(results, copy.deepcopy(model), None, None))
    assert list(mismatched_sources(results, trained(model), None, None))
