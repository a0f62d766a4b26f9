"""A model that others wrote: pytorch-forecasting's Temporal Fusion Transformer, through the wrapper in the docs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.importance import Importance
from reportgen.models.adapter import Batch
from tests.functions.opened import adapter
from tests.needs import optional
from tests.torch_backend.small import torch

forecasting = optional("pytorch_forecasting")
pytestmark = pytest.mark.filterwarnings("ignore")
QUANTILES = [0.1, 0.5, 0.9]


def shops(seed):
    """Sales follow the price of the day, and not the weather."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"shop": np.repeat(np.arange(4), 50), "day": np.tile(np.arange(50), 4)})
    frame = frame.assign(size=frame.shop / 3, age=frame.shop % 2 * 1.0, price=rng.normal(size=200))
    frame["weather"] = rng.normal(size=200)
    frame["sales"] = frame["size"] - frame.price + rng.normal(0, 0.1, 200)
    return frame


def test_the_audit_reads_the_weights_that_the_model_returns():
    torch.manual_seed(0)
    training = forecasting.TimeSeriesDataSet(
        shops(0),
        time_idx="day",
        target="sales",
        group_ids=["shop"],
        max_encoder_length=8,
        max_prediction_length=3,
        static_reals=["size", "age"],
        time_varying_known_reals=["price", "weather"],
        time_varying_unknown_reals=["sales"],
        target_normalizer=forecasting.data.TorchNormalizer("identity"),
    )
    tft = forecasting.TemporalFusionTransformer.from_dataset(
        training,
        hidden_size=8,
        attention_head_size=2,
        hidden_continuous_size=4,
        loss=forecasting.QuantileLoss(QUANTILES),
    )
    optimiser, (x, y) = torch.optim.Adam(tft.parameters(), 0.03), next(iter(training.to_dataloader(batch_size=160)))
    for _ in range(40):
        optimiser.zero_grad()
        tft.loss(tft(x).prediction, y).backward()
        optimiser.step()

    held_out = forecasting.TimeSeriesDataSet.from_dataset(training, shops(1))
    x, (target, _) = next(iter(held_out.to_dataloader(train=False, batch_size=160)))
    with torch.no_grad():
        own = tft.eval()(x)
    data = {"target": target.numpy()}
    for stream, values, names in (
        ("static", x["encoder_cont"][:, 0], tft.static_variables),
        ("dynamic", x["encoder_cont"], tft.encoder_variables),
        ("future", x["decoder_cont"], tft.decoder_variables),
    ):
        data |= {stream: values[..., list(map(tft.reals.index, names))].numpy(), f"{stream}_names": names}
    (example,) = re.findall(r"```py\n(.*?)```", (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8"), re.S)
    exec(example, names := {"reportgen": reportgen, "tft": tft, "data": data})

    results = names["results"]
    assert results.gaps == {}
    error = (own.prediction[..., 1] - target).abs().mean().item()
    assert results.need(Accuracy).mae.value == pytest.approx(error, rel=1e-4)
    assert "price" in max(results.need(Importance).features, key=lambda driver: driver.effect.change.value).name
    statuses = {finding.check: finding.status for finding in results.findings}
    assert statuses["weights-trained"] == statuses["ig-complete"] == statuses["depends-on-weights"] == "pass"

    with adapter(names["Streams"](tft), data, {"quantiles": QUANTILES}) as opened:
        read = opened.capture(Batch({stream: data[stream] for stream in ("static", "dynamic", "future")}))
    (attention,) = read.attention
    returned = torch.cat([own.encoder_attention, own.decoder_attention], dim=3).transpose(1, 2)
    np.testing.assert_allclose(attention, returned, atol=1e-6)
    assert opened.layers[0].visible_keys == (8, 9, 10)
    assert opened.layers[0].key_spans == tuple((lag, lag) for lag in range(8, -3, -1))
    np.testing.assert_allclose(read.selection["static"], own.static_variables[:, 0], atol=1e-6)
    np.testing.assert_allclose(read.selection["dynamic"], own.encoder_variables[:, :, 0], atol=1e-6)
    np.testing.assert_allclose(read.selection["future"], own.decoder_variables[:, :, 0], atol=1e-6)
