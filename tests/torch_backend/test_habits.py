"""Sound modules, written in the ways that people write them, keep their sections and come back unchanged."""

import copy
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from reportgen.models.adapter import Batch
from reportgen.workflows.verify import mismatched_sources
from tests.functions.opened import FUTURE, PAST, adapter
from tests.needs import optional
from tests.torch_backend.small import around, called, nn, torch

STEPS = np.arange(len(PAST)) % 3
checkpoint = optional("torch.utils.checkpoint").checkpoint


def attending(body):
    return around(body, block=nn.TransformerEncoderLayer(4, 2, 8, 0.0, batch_first=True))


def scaled_in_place(model, x):
    z = x - x.mean(1, keepdim=True).detach()
    z /= z.var(1, keepdim=True) + 1
    return model.block(z)


def cached(model, x):
    if not hasattr(model, "cache"):
        with torch.inference_mode():
            model.cache = torch.linspace(1, 2, 6)[:, None]
    return model.block(x * model.cache)


def autocast(model, x):
    with torch.autocast("cpu", torch.bfloat16):
        return model.block(x).float()


@pytest.mark.parametrize(
    ("body", "slack"),
    [
        (scaled_in_place, 0.02),
        (cached, 0.02),
        (autocast, 0.3),
        (lambda model, x: checkpoint(model.block, x, use_reentrant=True), 0.02),
        (lambda model, x: checkpoint(model.block, x, use_reentrant=False), 0.02),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_gradients_and_attention_are_read(body, slack):
    with torch.no_grad():
        model = attending(body)
    with adapter(model) as opened:
        assert (opened.gaps, len(opened.layers)) == ({}, 1)
        slopes = opened.gradient(Batch({"dynamic": PAST}), STEPS)[1]["dynamic"]
    way = np.random.default_rng(0).normal(size=PAST.shape).astype("f4") * (0.1 if body is autocast else 0.003)
    change = (called(model, PAST + way) - called(model, PAST - way))[np.arange(40), STEPS] / 2
    assert np.median(np.abs((slopes * way).sum(axis=(1, 2)) - change)) < slack * np.abs(change).mean()
    assert all(weight.grad is None and weight.requires_grad for weight in model.parameters())


@pytest.mark.parametrize(
    "hide",
    [lambda x: x.clone().detach_(), lambda x: torch.tensor(x.tolist()), lambda x: torch.from_numpy(x.detach().numpy())],
)
def test_a_part_that_the_gradient_misses_is_a_gap_and_no_alarm(hide):
    results = reportgen.audit(around(lambda _, x: x + hide(x).tanh()), {"dynamic": PAST})
    assert "do not match how the forecast changes" in results.gaps["gradients"].detail
    assert (results.status("ig-complete"), results.verdict.explanations) == ("skipped", "unknown")


def test_an_audit_inside_autocast_is_of_the_model_itself():
    model = around(lambda _, x: x.tanh())
    with torch.autocast("cpu", torch.bfloat16):
        inside = reportgen.audit(model, {"dynamic": PAST})
    assert inside.status("depends-on-weights") == "pass"
    assert reportgen.metrics(inside) == reportgen.metrics(reportgen.audit(model, {"dynamic": PAST}))


def test_complex_weights_are_drawn_at_random_too():
    class Spectral(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.randn(4, 16, dtype=torch.cfloat, generator=torch.manual_seed(0)))

        def forward(self, x):
            return torch.fft.irfft(torch.fft.rfft(x[..., 0]) @ self.weight)[:, :3]

    assert reportgen.audit(Spectral(), {"dynamic": PAST}).status("depends-on-weights") == "pass"


def test_tensors_that_follow_the_forecast_stay_as_they_were():
    def watch(model, x):
        with torch.no_grad():
            model.level.lerp_(x.mean(), 0.1)
            model.plain.add_(x.mean().detach())
        return x

    model = around(watch, level=nn.Buffer(torch.zeros(())), plain=torch.zeros(()))
    before = model.level.item(), model.plain.item()
    assert not reportgen.audit(model, {"dynamic": PAST}).gaps
    assert (copy.deepcopy(model).level.item(), model.plain.item()) == before


def test_the_faulty_fast_path_is_named():
    bias = -(torch.arange(6.0) - torch.arange(6.0)[:, None]).abs()
    model = attending(lambda model, x: model.block(x, bias))
    with pytest.raises(InputError, match=r"float mask.*set_fastpath_enabled\(False\)"), adapter(model):
        pass
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_layer_that_takes_time_first_is_named():
    model = around(lambda model, x: model.memory(x)[0], memory=nn.GRU(4, 4))
    with pytest.raises(InputError, match=r"'memory' takes time as the first axis.*batch_first"), adapter(model):
        pass


def test_two_threads_leave_the_process_as_it_was():
    filters = warnings.filters.copy()
    models = [attending(lambda model, x: model.block(x)) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda model: reportgen.metrics(reportgen.audit(model, {"dynamic": PAST})), models)
    assert (first, torch.backends.cuda.flash_sdp_enabled()) == (second, True)
    assert [own for own in warnings.filters if own not in filters and own[1:4] == (None, Warning, None)] == []


@pytest.mark.parametrize("convert", [torch.Tensor.bfloat16, torch.Tensor.requires_grad_])
def test_any_tensor_is_data(convert):
    past = convert(torch.tensor(PAST))
    for data in ((past, torch.zeros(40, 3)), iter([(past, torch.zeros(40, 3))])):
        results = reportgen.audit(lambda dynamic: dynamic[:, :3, 0], data)
        assert reportgen.metrics(results)["mae"] == pytest.approx(past[:, :3, 0].double().abs().mean().item())


def loader(*arrays, **options):
    return torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*map(torch.tensor, arrays)), **options)


def test_a_loader_may_drop_windows_only_from_training():
    def audit(size):
        data, train = (loader(PAST, PAST[:, :3, 0], batch_size=own, drop_last=True) for own in (size, 16))
        return reportgen.audit(lambda dynamic: dynamic[:, :3, 1], data, train)

    assert audit(20).scope.usable == 40
    with pytest.raises(InputError, match="drop_last=False"):
        audit(16)


def test_a_loader_of_four_parts_is_named_in_the_config():
    data = loader(PAST, FUTURE[..., 0], PAST, FUTURE, batch_size=16)
    with pytest.raises(InputError, match="Name the parts in the config"):
        reportgen.audit(lambda future: future[..., 0], data)
    config = {"parts": ["dynamic", "target", "unused", "future"]}
    assert reportgen.metrics(reportgen.audit(lambda future: future[..., 0], data, config=config))["mae"] == 0


def test_the_same_weights_under_another_activation_are_another_model():
    results = reportgen.audit(around(lambda _, x: x.tanh()), {"dynamic": PAST})
    assert not list(mismatched_sources(results, around(lambda _, x: x.tanh()), None, None))
    (mismatch,) = mismatched_sources(results, around(lambda _, x: x.relu()), None, None)
    assert "has the audited weights, but forecasts otherwise" in mismatch


def test_polars():
    polars = optional("polars")
    days = pd.date_range("2024-01-01", periods=20, tz="Asia/Tokyo")
    frame = polars.from_pandas(pd.DataFrame({"ds": days, "y": range(20)}))
    for table in (frame, frame.lazy(), frame.with_columns(polars.col("ds").dt.date())):
        data = reportgen.windows(table, time="ds", target="y", lookback=6, horizon=2)
        assert (len(data["target"]), data["time"][0]) == (13, np.datetime64("2024-01-07"))
