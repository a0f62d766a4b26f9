from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.data.history import read_history

CURVES = {"loss": [1.5, 0.5], "val_mae": [np.nan, 0.25]}


def check(history):
    assert history.positions.tolist() == [1, 2]
    np.testing.assert_equal(history.curves, CURVES)


@pytest.mark.parametrize(
    "text",
    [
        '{"loss": [1.5, 0.5], "val_mean_absolute_error": [NaN, 0.25], "learning_rate": [1, 1]}',
        '{"history": {"loss": [1.5, 0.5], "val_mae": [null, 0.25]}}',
        '{"loss": {"0": 1.5, "1": 0.5}, "val_mae": {"0": null, "1": 0.25}}',
        "epoch,loss,val_mae\n0,1.5,NA\n1,0.5,0.25\n",
        "\ufeffRun 7\r\n\r\nEpoch;Loss;Val MAE\r\n0;1,5;\r\n;;\r\n1;0,5;0,25\r\nTotal;2;\r\n",
        "epoch\tloss\tval_mae\n0\t1.5\tNA\nepoch\tloss\tval_mae\n0\t0.5\t0.25\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "history").write_bytes(text.encode())
    check(read_history(tmp_path / "history"))


@pytest.mark.parametrize("source", [CURVES, SimpleNamespace(history=CURVES), pd.DataFrame(CURVES)])
def test_objects(source):
    check(read_history(source))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"loss": [1, 2', "cannot be read"),
        ('{"accuracy": [1]}', "no 'loss'"),
        ('{"loss": ["a"]}', "not a list of numbers"),
        ('{"loss": [1, 2], "val_loss": [1]}', "epochs are unknown"),
        ("epoch,loss\n0,1\n1,1\n2,0,5\n", "more cells"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "history").write_text(text)
    with pytest.raises(InputError, match=message):
        read_history(tmp_path / "history")
